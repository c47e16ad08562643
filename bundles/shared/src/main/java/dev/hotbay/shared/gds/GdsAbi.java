package dev.hotbay.shared.gds;

import dev.hotbay.ffm.CFunction;
import java.lang.foreign.StructLayout;
import java.util.List;

/**
 * One vendor's declarations of the calls that cuFile and hipFile have in common.
 *
 * @param descriptor the struct that describes a file, with the members {@code type} and {@code handle.fd}
 * @param opaqueDescriptor the {@code type} of a Linux file descriptor
 * @param fixedArguments the stream flags that say: size and offsets are known when a transfer is enqueued
 * @param negatesErrno whether a small negative result is an errno, as in cuFile, and not the GPU driver's code
 */
public record GdsAbi(
        CFunction driverOpen,
        CFunction driverClose,
        CFunction handleRegister,
        CFunction handleDeregister,
        CFunction bufferRegister,
        CFunction bufferDeregister,
        CFunction streamRegister,
        CFunction streamDeregister,
        CFunction read,
        CFunction write,
        CFunction readAsync,
        CFunction writeAsync,
        StructLayout descriptor,
        int opaqueDescriptor,
        int fixedArguments,
        boolean negatesErrno) {

    /** A library that is too old for streams still serves the calls that block. */
    List<CFunction> required() {
        return List.of(
                driverOpen,
                driverClose,
                handleRegister,
                handleDeregister,
                bufferRegister,
                bufferDeregister,
                read,
                write);
    }
}
