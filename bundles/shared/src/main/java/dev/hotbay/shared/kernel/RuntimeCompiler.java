package dev.hotbay.shared.kernel;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import dev.hotbay.core.HotbayException;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.CompilationException;
import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.LibrarySearch;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.library.SearchOrder;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** NVRTC or hipRTC, which have the same calls under different names. Neither needs a device. Thread-safe. */
public record RuntimeCompiler(NativeLibrary library, Api api) {
    /**
     * One vendor's names.
     *
     * @param product what a user would install
     * @param setting the full name of the setting that holds its path
     * @param refusals the codes that blame the source or the options
     */
    public record Api(
            String product,
            String setting,
            CFunction errorString,
            CFunction create,
            CFunction compile,
            CFunction destroy,
            Output log,
            List<Integer> refusals) {}

    /** The two functions that give one of a program's results. */
    public record Output(CFunction size, CFunction content) {}

    /**
     * Finds a compiler: where its setting says, or beside a library that the driver's setting names, or else in the
     * usual {@link SearchOrder}.
     *
     * @throws UnavailableException if it is not there
     */
    public static RuntimeCompiler find(Api api, Optional<Path> setting, Optional<Path> driver, List<String> names) {
        Optional<Path> beside = driver.map(path -> Files.isDirectory(path) ? path : path.getParent())
                .flatMap(folder -> names.stream()
                        .filter(name -> !name.contains("/"))
                        .map(folder::resolve)
                        .filter(Files::exists)
                        .findFirst());
        LibrarySearch search =
                SearchOrder.search(setting.or(() -> beside).map(Path::toString).orElse(""), names);
        Optional<NativeLibrary> library = search.find();
        Optional<String> absence = library.map(found -> found.missing(
                        api.errorString, api.create, api.compile, api.destroy, api.log.size, api.log.content))
                .orElseGet(() -> Optional.of(search.reason()));
        if (absence.isPresent()) {
            throw new UnavailableException("Cannot compile kernels. " + absence.get() + " Install " + api.product
                    + ", give its path in the setting " + api.setting + ", or load a compiled module.");
        }
        return new RuntimeCompiler(library.orElseThrow(), api);
    }

    /** Compiles source, and gives one of the results. */
    public byte[] compile(String source, List<String> options, Output wanted) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment handle = arena.allocate(JAVA_LONG);
            MemorySegment list = arena.allocate(JAVA_LONG, options.size() + 1L);
            for (int i = 0; i < options.size(); i++) {
                list.setAtIndex(JAVA_LONG, i, arena.allocateFrom(options.get(i)).address());
            }
            // hipRTC takes empty source for a misuse of its own calls.
            long text = arena.allocateFrom(source + "\n").address();
            call(
                    api.create,
                    handle.address(),
                    text,
                    arena.allocateFrom("source").address(),
                    0,
                    0,
                    0);
            try {
                long program = handle.get(JAVA_LONG, 0);
                int code = (int) library.function(api.compile).call(program, options.size(), list.address());
                if (code == 0) {
                    return read(program, wanted);
                }
                String log = new String(read(program, api.log), StandardCharsets.UTF_8).replace("\0", "");
                throw api.refusals.contains(code)
                        ? new CompilationException(
                                describe(api.compile, code) + " Correct the source or the options.", code, log)
                        : failure(api.compile, code, log);
            } finally {
                library.function(api.destroy).call(handle.address());
            }
        }
    }

    /** Makes a call that must succeed. */
    public void call(CFunction function, long... arguments) {
        int code = (int) library.function(function).call(arguments);
        if (code != 0) {
            throw failure(function, code, "");
        }
    }

    private byte[] read(long program, Output output) {
        try (Scratch size = Scratch.take(Long.BYTES)) {
            call(output.size, program, size.address());
            long bytes = size.getLong(0);
            // NVRTC counts a text's last zero, and hipRTC does not.
            try (Scratch content = Scratch.take(bytes + 1)) {
                call(output.content, program, content.address());
                return content.segment().asSlice(0, bytes).toArray(JAVA_BYTE);
            }
        }
    }

    private HotbayException failure(CFunction function, int code, String log) {
        String remedy = " Check that " + library + " is part of a whole installation of " + api.product + ".\n";
        return new HotbayException((describe(function, code) + remedy + log).strip(), code);
    }

    private String describe(CFunction function, int code) {
        return function + " failed with code " + code + " ("
                + NativeMemory.string(library.function(api.errorString).call(code)) + ").";
    }
}
