package dev.hotbay.shared.gds;

import dev.hotbay.ffm.CHeader;
import dev.hotbay.ffm.Errno;
import dev.hotbay.storage.StorageException;
import java.util.function.IntFunction;

/** Turns results into errors. hipFile numbers its errors as cuFile does. */
@CHeader("cufile.h")
final class GdsErrors {
    static final int CUFILEOP_BASE_ERR = 5000;
    static final int CU_FILE_DRIVER_NOT_INITIALIZED = 5001;
    static final int CU_FILE_DRIVER_VERSION_MISMATCH = 5004;
    static final int CU_FILE_PLATFORM_NOT_SUPPORTED = 5007;
    static final int CU_FILE_IO_NOT_SUPPORTED = 5008;
    static final int CU_FILE_DEVICE_NOT_SUPPORTED = 5009;
    static final int CU_FILE_CUDA_DRIVER_ERROR = 5011;
    static final int CU_FILE_INVALID_FILE_TYPE = 5018;
    static final int CU_FILE_DIO_NOT_SET = 5020;
    static final int CU_FILE_DRIVER_ALREADY_OPEN = 5026;
    static final int CU_FILE_HANDLE_NOT_REGISTERED = 5027;
    static final int CU_FILE_GPU_MEMORY_PINNING_FAILED = 5036;
    static final int CU_FILE_ASYNC_NOT_SUPPORTED = 5038;

    private GdsErrors() {}

    /** The failure in an error struct, which has the library's code in its low half and the GPU driver's above it. */
    static StorageException of(String function, long error, IntFunction<String> names) {
        int code = (int) error;
        String beneath =
                code == CU_FILE_CUDA_DRIVER_ERROR ? ", and the GPU driver's code " + (error >> Integer.SIZE) : "";
        // cuFile learns of a file's disk from udev, and without that calls a good file "not registered".
        String remedy = code == CU_FILE_HANDLE_NOT_REGISTERED && function.equals("cuFileHandleRegister")
                ? "In a container, mount /run/udev. " + remedy(code)
                : remedy(code);
        return new StorageException(
                function + " failed with code " + code + " (" + names.apply(code) + ")" + beneath + ". " + remedy,
                code);
    }

    /** The failure of a transfer with a negative result. Its errno is 0 where that is not known. */
    static StorageException ofTransfer(
            String function, long result, int lastErrno, GdsAbi abi, IntFunction<String> names) {
        if (-result > CUFILEOP_BASE_ERR) {
            return of(function, -result, names);
        }
        if (result != -1 && !abi.negatesErrno()) {
            return of(function, -result << Integer.SIZE | CU_FILE_CUDA_DRIVER_ERROR, names);
        }
        // cufile.h speaks only of -1 and its own codes, but cuFile also returns a negated errno, such as -5.
        int errno = result == -1 ? lastErrno : (int) -result;
        String cause =
                errno == 0 ? "an error of the file system" : "errno " + errno + " (" + Errno.describe(errno) + ")";
        String message = function + " failed with " + cause + ". Check the file and its disk.";
        return errno == 0 ? new StorageException(message) : new StorageException(message, errno);
    }

    private static String remedy(int code) {
        return switch (code) {
            case CU_FILE_DRIVER_NOT_INITIALIZED, CU_FILE_DRIVER_VERSION_MISMATCH ->
                "Load the kernel driver that matches the library.";
            case CU_FILE_PLATFORM_NOT_SUPPORTED, CU_FILE_DEVICE_NOT_SUPPORTED ->
                "This machine or GPU has no direct storage; use the staged path.";
            case CU_FILE_IO_NOT_SUPPORTED,
                    CU_FILE_INVALID_FILE_TYPE,
                    CU_FILE_DIO_NOT_SET,
                    CU_FILE_HANDLE_NOT_REGISTERED ->
                "Keep the file on a file system with direct storage, such as ext4 or XFS on NVMe.";
            case CU_FILE_GPU_MEMORY_PINNING_FAILED -> "Register less device memory at once.";
            case CU_FILE_ASYNC_NOT_SUPPORTED -> "Transfer without a stream, or upgrade the library.";
            default -> "See the library's log for the cause.";
        };
    }
}
