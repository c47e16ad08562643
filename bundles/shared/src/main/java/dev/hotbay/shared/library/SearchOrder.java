package dev.hotbay.shared.library;

import dev.hotbay.ffm.LibrarySearch;
import dev.hotbay.ffm.NativeAccess;
import dev.hotbay.ffm.NativeLibrary;
import java.io.File;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The one order in which every vendor's library is looked for. A process binds each soname once, so loading the system's
 * older NCCL first breaks a later {@code import torch}; and two copies of HIP share no streams.
 *
 * <ol>
 *   <li>The setting {@code library}, and then nothing else.
 *   <li>The copy that is loaded already.
 *   <li>Beside the runtime in use, for a library that is built on HIP or AscendCL.
 *   <li>The wheels of the chosen Python.
 *   <li>That Python's conda environment, and the active one.
 *   <li>The toolkit that {@code CUDA_HOME} or its like names.
 *   <li>The system's search path, and the vendor's usual folder.
 * </ol>
 */
public final class SearchOrder {
    private static final List<String> HIP = List.of("libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so");
    private static final List<String> ASCEND = List.of("libascendcl.so");
    private static final Map<String, List<String>> RUNTIMES =
            Map.of("librccl", HIP, "libhipfile", HIP, "libhiprtc", HIP, "libhccl", ASCEND);
    private static final List<String> CANN = List.of("libascendcl", "libhccl");
    private static final List<String> ROOTS =
            List.of("CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "ROCM_PATH", "ROCM_HOME", "ASCEND_HOME_PATH");

    private final Map<String, String> environment;
    private final Supplier<List<File>> pythonFolders;

    SearchOrder(Map<String, String> environment, Supplier<List<File>> pythonFolders) {
        this.environment = environment;
        this.pythonFolders = pythonFolders;
    }

    /**
     * Lists the places as they are now, which may mean asking Python. So call it on first need, and again on a rescan.
     *
     * @param configured the setting {@code library}
     * @param names the library's file names, newest first, and then its usual paths
     */
    public static LibrarySearch search(String configured, List<String> names) {
        boolean asGiven = !configured.isBlank() || NativeAccess.denial().isPresent();
        List<String> files =
                asGiven ? names : new SearchOrder(System.getenv(), PythonFolders::ofChosenPython).files(names);
        return new LibrarySearch(configured, files.toArray(new String[0]));
    }

    /** What else this library needs before it can be loaded, as a sentence with a space before it; often nothing. */
    public static String prerequisite(List<String> names) {
        return CANN.contains(stem(names))
                ? " CANN's libraries find each other only if its set_env.sh was sourced before the JVM started."
                : "";
    }

    List<String> files(List<String> names) {
        List<String> sonames = new ArrayList<>();
        for (String name : names) {
            if (!name.contains("/")) {
                sonames.add(name);
            }
        }
        String loaded = loaded(sonames);
        if (loaded != null) {
            return List.of(loaded);
        }
        Set<String> files = new LinkedHashSet<>();
        for (File folder : folders(stem(names))) {
            for (String name : sonames) {
                File file = new File(folder, name);
                if (file.isFile()) {
                    files.add(file.getPath());
                }
            }
        }
        files.addAll(names);
        return List.copyOf(files);
    }

    private List<File> folders(String stem) {
        List<File> folders = new ArrayList<>();
        if (stem.equals("libcuda")) {
            // It must match the kernel's module, so only the system has it. A toolkit has a stub.
            return folders;
        }
        String runtime = loaded(RUNTIMES.getOrDefault(stem, List.of()));
        if (runtime != null) {
            folders.add(new File(runtime).getAbsoluteFile().getParentFile());
        }
        if (!CANN.contains(stem)) {
            folders.addAll(pythonFolders.get());
        }
        for (String variable : ROOTS) {
            String root = environment.getOrDefault(variable, "");
            if (!root.isBlank()) {
                folders.addAll(List.of(new File(root, "lib64"), new File(root, "lib")));
            }
        }
        return folders;
    }

    private static @Nullable String loaded(List<String> sonames) {
        for (String name : sonames) {
            Optional<NativeLibrary> library = NativeLibrary.loaded(name);
            if (library.isPresent()) {
                return library.get().name();
            }
        }
        return null;
    }

    private static String stem(List<String> names) {
        return new File(names.getFirst()).getName().replaceFirst("\\.so.*", "");
    }
}
