package dev.hotbay.python.internal.runtime;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.python.internal.capi.PythonSources;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * A Python that can be embedded, as it describes itself.
 *
 * @param executable from which the interpreter finds its standard library and its virtual environment
 * @param utf8 whether the executable chooses UTF-8 mode in this locale, which an embedded interpreter does not
 */
public record Installation(String version, String executable, String library, boolean utf8) {
    private static final int PROBE_SECONDS = 30;
    private static final String PREFIX = "hotbay.";
    private static final String REMEDY = " Set HOTBAY_PYTHON to the executable of CPython 3.10 or later.";

    /** Asks the command about itself in a process of its own, where a broken installation can do no harm. */
    static Installation probe(String command) {
        Map<String, String> facts = ask(command);
        String version = facts.get("version");
        String codePoints = facts.get("executable");
        if (version == null || codePoints == null || codePoints.isEmpty()) {
            throw new UnavailableException("'" + command + "' does not answer as a working Python." + REMEDY);
        }
        int[] numbers = Arrays.stream(version.split("\\.", -1))
                .mapToInt(Integer::parseInt)
                .toArray();
        if (Arrays.compare(numbers, new int[] {3, 10}) < 0) {
            throw new UnavailableException("'" + command + "' is Python " + version + ", which is too old." + REMEDY);
        }
        if (!"1".equals(facts.get("stable_abi"))) {
            throw new UnavailableException(
                    "'" + command + "' is free-threaded or not CPython, so it lacks the stable ABI." + REMEDY);
        }
        String library = facts.getOrDefault("library", "");
        if (library.isEmpty()) {
            throw new UnavailableException("'" + command + "' has no " + facts.get("library_name")
                    + ". Install it (libpython3 on Debian, python3-libs on Fedora), or set HOTBAY_PYTHON to a Python"
                    + " that was built with --enable-shared.");
        }
        String executable = Arrays.stream(codePoints.split(" ", -1))
                .map(codePoint -> Character.toString(Integer.parseInt(codePoint)))
                .collect(Collectors.joining());
        return new Installation(version, executable, library, "1".equals(facts.get("utf8")));
    }

    private static Map<String, String> ask(String command) {
        // The working folder is left out of sys.path, so that no file there is run in place of a standard module.
        String source = "import sys; sys.path[:] = [p for p in sys.path if p]\n" + PythonSources.of("probe");
        ProcessBuilder builder =
                new ProcessBuilder(command, "-S", "-c", source).redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().put("PYTHONIOENCODING", "utf-8");
        Process process;
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new UnavailableException("'" + command + "' was not found, or cannot be run." + REMEDY, e);
        }
        try (InputStream output = process.getInputStream()) {
            process.getOutputStream().close();
            if (!process.waitFor(PROBE_SECONDS, TimeUnit.SECONDS)) {
                throw new UnavailableException("'" + command + "' did not answer in " + PROBE_SECONDS + " s." + REMEDY);
            }
            Map<String, String> facts = new HashMap<>();
            new String(output.readNBytes(output.available()), StandardCharsets.UTF_8)
                    .lines()
                    .filter(line -> line.startsWith(PREFIX) && line.contains("="))
                    .map(line -> line.substring(PREFIX.length()).split("=", 2))
                    .forEach(fact -> facts.put(fact[0], fact[1]));
            return facts;
        } catch (IOException e) {
            throw new UnavailableException("The answer of '" + command + "' could not be read." + REMEDY, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("Interrupted while looking for Python.");
        } finally {
            process.destroyForcibly();
        }
    }

    public String describe() {
        return "CPython " + version + " of " + executable;
    }
}
