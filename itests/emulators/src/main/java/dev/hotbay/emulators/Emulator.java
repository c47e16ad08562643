package dev.hotbay.emulators;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * One vendor's emulated stack: its driver, its collectives and its direct storage, which share one state for the life
 * of the process. Call {@link #reset} between tests.
 *
 * <p>A function is named by its symbol, with or without a suffix such as {@code _v2}. Where a failure's code is 0, the
 * library picks an ordinary error that does not make the device lost.
 */
public enum Emulator {
    CUDA("libcuda.so.1", "libnccl.so.2", "libcufile.so.0"),
    ROCM("libamdhip64.so", "librccl.so.1", "libhipfile.so.0"),
    ASCEND("libascendcl.so", "libhccl.so", "");

    private static final String ANY_CALL = "";
    private static final long EVERY_STREAM = -1;
    private static final int ARGUMENTS = 8;
    private static final int TEXT_BYTES = 256;
    private static final Map<Emulator, Control> CORES = new EnumMap<>(Emulator.class);

    private final String driver;
    private final String collectives;
    private final String storage;

    Emulator(String driver, String collectives, String storage) {
        this.driver = driver;
        this.collectives = collectives;
        this.storage = storage;
    }

    /** {@return {@code cuda}, {@code rocm} or {@code ascend}} */
    public String kind() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** {@return false where the vendor's headers could not be installed, so that nothing was built} */
    public boolean isAvailable() {
        return Files.exists(Build.libraries().resolve(driver));
    }

    /** {@return the driver library} */
    public Path driverLibrary() {
        return file(driver);
    }

    /** {@return the library of NCCL, RCCL or HCCL} */
    public Path collectiveLibrary() {
        return file(collectives);
    }

    /** {@return the library of cuFile or hipFile; Ascend has none} */
    public Optional<Path> storageLibrary() {
        return storage.isEmpty() ? Optional.empty() : Optional.of(file(storage));
    }

    /** {@return a copy of one of the libraries that lacks some symbols, and shares the state of the others} */
    public Path without(Path library, String... exactSymbols) {
        List<String> arguments = new ArrayList<>(List.of("without", String.valueOf(library.getFileName())));
        arguments.addAll(List.of(exactSymbols));
        return Path.of(Build.run(arguments).lines().toList().getLast());
    }

    /** {@return the settings that point Hotbay at this stack, with keys such as {@code driver.cuda.library}} */
    public Map<String, String> settings() {
        try {
            Map<String, String> settings = new LinkedHashMap<>();
            for (String line : Files.readAllLines(file(kind() + ".properties"))) {
                settings.put(line.substring(0, line.indexOf('=')), line.substring(line.indexOf('=') + 1));
            }
            return settings;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Forgets failures, lost devices, stalls, knobs, calls and misuses. What is alive stays so. */
    public void reset() {
        call("emu_reset");
    }

    /** Turns a knob until the next {@link #reset}. */
    public void set(Knob knob, long value) {
        call("emu_set", index(knob), value);
    }

    /** Turns the knobs of a profile, such as {@code ascend-310p}, until the next {@link #reset}. */
    public void profile(String name) {
        try (Arena arena = Arena.ofConfined()) {
            if ((int) call("emu_profile", arena.allocateFrom(name).address()) == 0) {
                throw new IllegalArgumentException("There is no profile " + name + ".");
            }
        }
    }

    /** {@return a cost, which {@link #reset} leaves as it is} */
    public long spent(Cost cost) {
        return call("emu_spent", index(cost));
    }

    /** {@return how many of one kind are alive} */
    public long live(Live kind) {
        return call("emu_live", index(kind));
    }

    /** {@return every count that is not 0; compare it with an earlier one to find a leak} */
    public Map<Live, Long> live() {
        Map<Live, Long> counts = new EnumMap<>(Live.class);
        for (Live kind : Live.values()) {
            long count = live(kind);
            if (count != 0) {
                counts.put(kind, count);
            }
        }
        return counts;
    }

    /** {@return how many calls there have been, leaving out those that only name an error} */
    public long calls() {
        return calls(ANY_CALL);
    }

    /** {@return how often a function has been called} */
    public long calls(String function) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment unused = arena.allocate(JAVA_LONG, ARGUMENTS);
            return call("emu_calls", arena.allocateFrom(function).address(), unused.address());
        }
    }

    /** {@return the arguments of a function's last call, padded with zeros to eight; a struct by value is 0} */
    public long[] lastArguments(String function) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment words = arena.allocate(JAVA_LONG, ARGUMENTS);
            if (call("emu_calls", arena.allocateFrom(function).address(), words.address()) == 0) {
                throw new IllegalStateException(function + " has not been called.");
            }
            return words.toArray(JAVA_LONG);
        }
    }

    /** Fails the next call of a function. The call has no other effect, so a failed free leaves its memory alive. */
    public void fail(String function, int code) {
        fail(function, code, 0, 1);
    }

    /** Fails every call of a function. */
    public void failAlways(String function, int code) {
        fail(function, code, 0, Long.MAX_VALUE);
    }

    /** Lets {@code skip} calls of a function pass, and fails the next {@code times}. */
    public void fail(String function, int code, long skip, long times) {
        addFailure(function, code, skip, times, false);
    }

    /** Fails the nth call from now, of whichever function; the next is 1. {@link #failedCall} names it. */
    public void failNth(long n) {
        addFailure(ANY_CALL, 0, n - 1, 1, false);
    }

    /** Loses the caller's device at the nth call from now, which fails; the next is 1. */
    public void loseAtNth(long n) {
        addFailure(ANY_CALL, 0, n - 1, 1, true);
    }

    /** Loses the caller's device at the next call of a function, which fails. */
    public void loseAt(String function) {
        addFailure(function, 0, 0, 1, true);
    }

    /**
     * Gives a device a sticky error, as an illegal address does. Queued work is dropped and calls fail. A free or a
     * destroy also fails, but takes effect. The last release of the device's context clears the error.
     */
    public void lose(int device) {
        call("emu_lose", device, 0);
    }

    /** Gives a device a sticky error with a code of the vendor's. */
    public void lose(int device, int code) {
        call("emu_lose", device, code);
    }

    /** Drops the failures that have not yet happened. */
    public void clearFailures() {
        call("emu_clear_failures");
    }

    /** {@return the symbol of the last call that was made to fail} */
    public Optional<String> failedCall() {
        return text("emu_last_failed");
    }

    /**
     * {@return the last fault of a caller: no context, a stale handle, an illegal call in a capture, memory freed under
     * queued work}
     */
    public Optional<String> misuse() {
        return text("emu_misuses");
    }

    /** Keeps a stream, named by the vendor's handle, from starting more of its work. */
    public void stall(long stream) {
        if ((int) call("emu_stall", stream, 1) != 0) {
            throw new IllegalArgumentException("No stream has the handle 0x" + Long.toHexString(stream) + ".");
        }
    }

    /** Lets a stalled stream go on. */
    public void release(long stream) {
        call("emu_stall", stream, 0);
    }

    /** Stalls every stream, present and future. */
    public void stallAll() {
        stall(EVERY_STREAM);
    }

    /** Lets every stream go on. */
    public void releaseAll() {
        release(EVERY_STREAM);
    }

    /** {@return the bytes of device or pinned memory as they are now, whatever is still queued} */
    public byte[] read(long address, int length) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment bytes = arena.allocate(length);
            access(address, bytes, false);
            return bytes.toArray(JAVA_BYTE);
        }
    }

    /** Writes to device or pinned memory at once. */
    public void write(long address, byte[] bytes) {
        try (Arena arena = Arena.ofConfined()) {
            access(address, arena.allocateFrom(JAVA_BYTE, bytes), true);
        }
    }

    private void access(long address, MemorySegment host, boolean writing) {
        if ((int) call("emu_access", address, host.address(), host.byteSize(), writing ? 1 : 0) != 0) {
            throw new IllegalArgumentException("No allocation holds that range at 0x" + Long.toHexString(address));
        }
    }

    private void addFailure(String function, int code, long skip, long times, boolean sticky) {
        try (Arena arena = Arena.ofConfined()) {
            long name = arena.allocateFrom(function).address();
            if ((int) call("emu_fail", name, skip, times, code, sticky ? 1 : 0) != 0) {
                throw new IllegalStateException("Too many failures are pending.");
            }
        }
    }

    private Optional<String> text(String symbol) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment text = arena.allocate(TEXT_BYTES);
            call(symbol, text.address());
            return Optional.of(text.getString(0)).filter(value -> !value.isEmpty());
        }
    }

    private long call(String symbol, long... arguments) {
        Control core;
        synchronized (CORES) {
            core = CORES.computeIfAbsent(this, _ -> new Control(file("libemu-" + kind() + ".so")));
        }
        return core.call(symbol, arguments);
    }

    private Path file(String name) {
        if (!isAvailable()) {
            throw new IllegalStateException("The " + kind() + " emulator is not built: run cnf/setup/headers.sh.");
        }
        return Build.libraries().resolve(name);
    }

    @SuppressWarnings("EnumOrdinal") // The C enums are in the same order, which a test checks.
    private static int index(Enum<?> constant) {
        return constant.ordinal();
    }
}
