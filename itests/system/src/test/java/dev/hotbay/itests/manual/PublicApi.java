package dev.hotbay.itests.manual;

import dev.hotbay.itests.Command;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Where the published API is. */
final class PublicApi {
    static final List<Path> SOURCES = Stream.of(
                    "bundles/dev.hotbay.api",
                    "bundles/dev.hotbay.dlpack",
                    "bundles/dev.hotbay.ffm",
                    "bundles/dev.hotbay.micrometer",
                    "launcher")
            .map(module -> Command.ROOT.resolve(module).resolve("src/main/java"))
            .toList();

    private PublicApi() {}

    /** The exported packages. */
    static List<String> packages() throws IOException {
        List<String> packages = new ArrayList<>();
        for (Path root : SOURCES) {
            try (Stream<Path> files = Files.walk(root)) {
                for (Path info :
                        files.filter(file -> file.endsWith("package-info.java")).toList()) {
                    if (Files.readString(info).contains("@Export")) {
                        packages.add(
                                root.relativize(info.getParent()).toString().replace('/', '.'));
                    }
                }
            }
        }
        return packages;
    }
}
