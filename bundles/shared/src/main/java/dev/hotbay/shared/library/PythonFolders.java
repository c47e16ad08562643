package dev.hotbay.shared.library;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/** Where a Python keeps vendors' libraries. Only the interpreter knows its path, so it is asked, in a process of its own. */
final class PythonFolders {
    private static final int TIMEOUT_SECONDS = 10;
    private static final String MARK = "hotbay.folder=";

    /**
     * NVIDIA's wheels unpack to {@code nvidia/NAME/lib}, and AMD's to {@code _rocm_sdk_NAME/lib} or inside PyTorch. The
     * working folder is left out of the path, so that nothing there is run or loaded.
     */
    private static final String SCRIPT = """
            import sys
            sys.path[:] = [p for p in sys.path if p]
            import os
            def inside(folder, prefix=''):
                names = os.listdir(folder) if os.path.isdir(folder) and os.access(folder, os.R_OK) else []
                return [os.path.join(folder, n) for n in sorted(names, reverse=True) if n.startswith(prefix)]
            roots = []
            for p in sys.path:
                roots += inside(os.path.join(p, 'nvidia')) + inside(p, '_rocm_sdk') + [os.path.join(p, 'torch')]
            roots += [p for p in (sys.prefix, sys.base_prefix) if os.path.isdir(os.path.join(p, 'conda-meta'))]
            for folder in (os.path.join(root, 'lib') for root in roots):
                if os.path.isdir(folder):
                    sys.stdout.buffer.write(b'\\nhotbay.folder=' + os.fsencode(folder) + b'\\n')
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
        Process process;
        try {
            process = new ProcessBuilder(python, "-c", SCRIPT)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException _) {
            return List.of();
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
            return new String(output.readNBytes(output.available()), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> line.startsWith(MARK))
                    .map(line -> new File(line.substring(MARK.length())))
                    .toList();
        } catch (IOException e) {
            LoggerFactory.getLogger(PythonFolders.class)
                    .warn("The wheels of {} are not searched for libraries: {}", python, e.getMessage());
            return List.of();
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
