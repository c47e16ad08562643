package dev.hotbay.itests.manual;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;

class JavadocTest {
    @Test
    void theJavadocOfEveryExportedPackageBuildsWithoutAWarning() throws IOException {
        Path site = Command.ROOT.resolve("target/javadoc");
        List<String> arguments = new ArrayList<>(List.of("-quiet", "-Xdoclint:all", "-Werror", "-notimestamp"));
        arguments.addAll(List.of("-windowtitle", "Hotbay", "-encoding", "UTF-8", "-d", site.toString()));
        arguments.addAll(List.of("--class-path", System.getProperty("java.class.path")));
        arguments.addAll(List.of(
                "--source-path", PublicApi.SOURCES.stream().map(Path::toString).collect(joining(":"))));
        arguments.addAll(PublicApi.packages());
        StringWriter output = new StringWriter();
        PrintWriter writer = new PrintWriter(output);

        int status =
                ToolProvider.findFirst("javadoc").orElseThrow().run(writer, writer, arguments.toArray(String[]::new));

        assertThat(status).as("%s", output).isZero();
        assertThat(site.resolve("dev/hotbay/device/Device.html")).exists();
    }
}
