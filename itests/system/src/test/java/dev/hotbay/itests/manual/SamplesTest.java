package dev.hotbay.itests.manual;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.JavaCompiler;
import javax.tools.SimpleJavaFileObject;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Every Java sample of the manual compiles, as the statements of a method or as the members of a class. */
class SamplesTest {
    private static final Pattern FENCE = Pattern.compile("(?ms)^ *```java *$(.*?)^ *```");
    private static final Pattern IMPORT = Pattern.compile("(?m)^import .*;$");

    /** What a sample may use without declaring it. */
    private static final String GIVEN = """
            import module java.base;
            import static java.lang.foreign.ValueLayout.*;
            import org.osgi.service.component.annotations.*;

            class Given {
                Scopes scopes; Device device; DeviceStream stream; PinnedPool pool;
                Storage storage; Checkpoints checkpoints; Collectives collectives; Python python;
                Tensor tensor, input, inputs, activations, gradients, weights;
                Path path; long address; MethodHandle sum;
            }
            """;

    @TempDir
    Path classes;

    static List<Named<String>> samples() throws IOException {
        List<Path> pages = new ArrayList<>(List.of(Command.ROOT.resolve("README.md")));
        pages.add(Command.ROOT.resolve("examples/README.md"));
        try (Stream<Path> files = Files.list(Command.ROOT.resolve("docs"))) {
            files.filter(file -> file.toString().endsWith(".md")).sorted().forEach(pages::add);
        }
        List<Named<String>> samples = new ArrayList<>();
        for (Path page : pages) {
            String text = Files.readString(page);
            for (Matcher fence = FENCE.matcher(text); fence.find(); ) {
                long line = text.substring(0, fence.start(1)).lines().count();
                samples.add(Named.of(Command.ROOT.relativize(page) + ":" + line, fence.group(1)));
            }
        }
        return samples;
    }

    @ParameterizedTest
    @MethodSource("samples")
    void compiles(String sample) throws IOException {
        assertThat(errors(sample)).as("%s", sample).isEmpty();
    }

    @Test
    void aCallThatTheApiLacksIsNoticed() throws IOException {
        assertThat(errors("device.launchKernel();")).contains("launchKernel");
    }

    private String errors(String sample) throws IOException {
        String imports = PublicApi.packages().stream()
                        .map(name -> "import " + name + ".*;")
                        .collect(joining())
                + IMPORT.matcher(sample).results().map(match -> match.group()).collect(joining());
        String body = IMPORT.matcher(sample).replaceAll("");
        String start = imports + GIVEN + "class Sample extends Given {";

        String asStatements = compile(start + "void run() throws Throwable {" + body + "\n}}");
        if (asStatements.isEmpty()) {
            return "";
        }
        String asMembers = compile(start + body + "\n}");
        return asMembers.isEmpty() ? "" : "As statements:\n" + asStatements + "\nAs members:\n" + asMembers;
    }

    private String compile(String source) {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StringWriter output = new StringWriter();
        List<String> options = List.of("-proc:none", "-d", classes.toString());
        var file = SimpleJavaFileObject.forSource(classes.resolve("Sample.java").toUri(), source);
        return compiler.getTask(output, null, null, options, null, List.of(file))
                        .call()
                ? ""
                : output.toString();
    }
}
