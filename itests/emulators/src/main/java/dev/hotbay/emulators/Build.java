package dev.hotbay.emulators;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Runs the build script of the checkout that {@code hotbay.root} names, or that holds the working folder. */
final class Build {
    private static final String MODULE = "itests/emulators";

    private static boolean done;

    private Build() {}

    /** Builds on the first call, and gives the folder of the libraries. */
    static synchronized Path libraries() {
        if (!done) {
            run(List.of());
            done = true;
        }
        return module().resolve("target/lib");
    }

    static String run(List<String> arguments) {
        List<String> command =
                new ArrayList<>(List.of(module().resolve("build.sh").toString()));
        command.addAll(arguments);
        try {
            Process process =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
            if (process.onExit().join().exitValue() != 0) {
                throw new IllegalStateException("The emulators did not build:\n" + output);
            }
            return output;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static Path module() {
        Path start = Path.of(System.getProperty("hotbay.root", "")).toAbsolutePath();
        for (Path folder = start; folder != null; folder = folder.getParent()) {
            if (Files.exists(folder.resolve(MODULE).resolve("build.sh"))) {
                return folder.resolve(MODULE);
            }
        }
        throw new IllegalStateException("No checkout holds " + start + ". Set the system property hotbay.root.");
    }
}
