package dev.hotbay.itests.drivers;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_INT;

import dev.hotbay.device.spi.Driver;
import dev.hotbay.driver.ascend.internal.AscendDriver;
import dev.hotbay.driver.cuda.internal.CudaDriver;
import dev.hotbay.driver.rocm.internal.RocmDriver;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import java.nio.file.Path;
import java.util.Map;

/** A driver with its emulator, and what another library in the process would call. */
enum Vendor {
    CUDA(
            Emulator.CUDA,
            "cuCtxGetCurrent",
            "cuCtxSetCurrent",
            "cuStreamBeginCapture_v2",
            "cuThreadExchangeStreamCaptureMode"),
    ROCM(Emulator.ROCM, "hipGetDevice", "hipSetDevice", "hipStreamBeginCapture", "hipThreadExchangeStreamCaptureMode"),
    ASCEND(
            Emulator.ASCEND,
            "aclrtGetCurrentContext",
            "aclrtSetCurrentContext",
            "aclmdlRICaptureBegin",
            "aclmdlRICaptureThreadExchangeMode");

    static final int GLOBAL_MODE = 0;

    final Emulator emulator;
    private final String getCurrent;
    private final String setCurrent;
    private final String beginCapture;
    private final String exchangeMode;

    Vendor(Emulator emulator, String getCurrent, String setCurrent, String beginCapture, String exchangeMode) {
        this.emulator = emulator;
        this.getCurrent = getCurrent;
        this.setCurrent = setCurrent;
        this.beginCapture = beginCapture;
        this.exchangeMode = exchangeMode;
    }

    Driver driver() {
        return driver(emulator.driverLibrary());
    }

    Driver driver(Path library) {
        Map<String, String> settings = Map.of("library", library.toString());
        return switch (this) {
            case CUDA -> new CudaDriver(settings);
            case ROCM -> new RocmDriver(settings);
            case ASCEND -> new AscendDriver(settings);
        };
    }

    /** A driver that has listed its devices. */
    Driver started() {
        Driver driver = driver();
        driver.devices();
        return driver;
    }

    String id(int ordinal) {
        return emulator.kind() + ":" + ordinal;
    }

    /** This vendor's of three names. */
    String pick(String cuda, String rocm, String ascend) {
        return switch (this) {
            case CUDA -> cuda;
            case ROCM -> rocm;
            case ASCEND -> ascend;
        };
    }

    long currentContext() {
        try (Scratch out = Scratch.take(Long.BYTES)) {
            call(CFunction.of(getCurrent, JAVA_INT, ADDRESS), out.address());
            return out.getLong(0);
        }
    }

    void setCurrentContext(long context) {
        call(CFunction.of(setCurrent, JAVA_INT, this == ROCM ? JAVA_INT : ADDRESS), context);
    }

    void beginGlobalCapture(long stream) {
        call(CFunction.of(beginCapture, JAVA_INT, ADDRESS, JAVA_INT), stream, GLOBAL_MODE);
    }

    int exchangeCaptureMode(int mode) {
        try (Scratch inOut = Scratch.take(Integer.BYTES)) {
            inOut.setInt(0, mode);
            call(CFunction.of(exchangeMode, JAVA_INT, ADDRESS), inOut.address());
            return inOut.getInt(0);
        }
    }

    long result(CFunction function, long... arguments) {
        return NativeLibrary.open(emulator.driverLibrary().toString())
                .function(function)
                .call(arguments);
    }

    private void call(CFunction function, long... arguments) {
        long code = result(function, arguments);
        if (code != 0) {
            throw new AssertionError(function + " failed with code " + code);
        }
    }
}
