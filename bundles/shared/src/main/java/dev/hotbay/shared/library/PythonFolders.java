package dev.hotbay.shared.library;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/**
 * Where a Python keeps vendors' libraries. Only the interpreter knows its path, so it is asked, in a process of its own,
 * and only once. Each search lists those folders anew, and so finds a wheel that was installed since.
 */
final class PythonFolders {
    private static final int TIMEOUT_SECONDS = 10;

    /**
     * With a Python's name, the system property that keeps its answer. Every vendor's bundle has its own copy of this
     * class, and a string is what they can share without holding each other's class loaders.
     */
    private static final String ANSWER = "hotbay.internal.python-path:";

    private static final String PATH = "hotbay.path=";
    private static final String PREFIX = "hotbay.prefix=";

    /**
     * The working folder is left out of the path, so that nothing there is run or loaded. The user's own folder of packages
     * is on it only once it exists, which may be later.
     */
    private static final String SCRIPT = """
            import sys
            sys.path[:] = [p for p in sys.path if p]
            import os, site
            user = [site.USER_SITE] if site.ENABLE_USER_SITE and site.USER_SITE else []
            for key, folders in ((b'path', sys.path + user), (b'prefix', [sys.prefix, sys.base_prefix])):
                for folder in dict.fromkeys(folders):
                    sys.stdout.buffer.write(b'\\nhotbay.' + key + b'=' + os.fsencode(folder) + b'\\n')
            """;

    private PythonFolders() {}

    /** Those of the setting {@code python.executable}, else of {@code HOTBAY_PYTHON}, else of {@code python3}. */
    static List<File> ofChosenPython() {
        String chosen = configuredPython();
        if (chosen.isBlank()) {
            chosen = System.getenv().getOrDefault("HOTBAY_PYTHON", "");
        }
        return of(chosen.isBlank() ? "python3" : chosen);
    }

    /** The folders of its wheels, then of its conda environment. Without that Python there are none. */
    static List<File> of(String python) {
        List<File> roots = new ArrayList<>();
        for (String line : answerOf(python).split("\n", -1)) {
            if (line.startsWith(PATH)) {
                // NVIDIA's wheels unpack to nvidia/NAME/lib, and AMD's to _rocm_sdk_NAME/lib or inside PyTorch.
                File packages = new File(line.substring(PATH.length()));
                roots.addAll(newestFirst(new File(packages, "nvidia"), ""));
                roots.addAll(newestFirst(packages, "_rocm_sdk"));
                roots.add(new File(packages, "torch"));
            } else if (line.startsWith(PREFIX)) {
                File prefix = new File(line.substring(PREFIX.length()));
                if (new File(prefix, "conda-meta").isDirectory()) {
                    roots.add(prefix);
                }
            }
        }
        List<File> folders = new ArrayList<>();
        for (File root : roots) {
            File folder = new File(root, "lib");
            if (folder.isDirectory()) {
                folders.add(folder);
            }
        }
        return folders;
    }

    private static List<File> newestFirst(File folder, String prefix) {
        List<File> found = new ArrayList<>();
        for (String name : Objects.requireNonNullElse(folder.list(), new String[0])) {
            if (name.startsWith(prefix)) {
                found.add(new File(folder, name));
            }
        }
        found.sort(Comparator.reverseOrder());
        return found;
    }

    /** A Python that is missing or broken is asked again, as it may have been installed since. */
    private static String answerOf(String python) {
        String answer = System.getProperty(ANSWER + python);
        if (answer == null) {
            answer = ask(python);
            if (answer.contains(PREFIX)) {
                System.setProperty(ANSWER + python, answer);
            }
        }
        return answer;
    }

    private static String ask(String python) {
        Process process;
        try {
            process = new ProcessBuilder(python, "-c", SCRIPT)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException _) {
            return "";
        }
        try (InputStream output = process.getInputStream()) {
            process.getOutputStream().close();
            // Not to be interrupted: another copy of the library would be loaded, and stay for good.
            process.onExit()
                    .completeOnTimeout(process, TIMEOUT_SECONDS, TimeUnit.SECONDS)
                    .join();
            if (process.isAlive()) {
                throw new IOException("It did not answer in " + TIMEOUT_SECONDS + " s.");
            }
            return new String(output.readNBytes(output.available()), StandardCharsets.UTF_8);
        } catch (IOException e) {
            LoggerFactory.getLogger(PythonFolders.class)
                    .warn("The wheels of {} are not searched for libraries: {}", python, e.getMessage());
            return "";
        } finally {
            process.destroyForcibly();
        }
    }

    private static String configuredPython() {
        try {
            return PythonSetting.read();
        } catch (NoClassDefFoundError _) {
            // There is no framework, or no Configuration Admin, and so no setting.
            return "";
        }
    }
}
