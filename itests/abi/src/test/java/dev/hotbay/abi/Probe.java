package dev.hotbay.abi;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Puts claims to the compiler. The program is C++, which can take a function's type apart, as C cannot. */
record Probe(Headers headers, Path scratch) {
    /** Gives one line for each claim that the headers contradict. A name that they lack fails the compilation. */
    List<String> contradictions(List<String> includes, List<Claim> claims) throws IOException, InterruptedException {
        assertThat(claims).isNotEmpty();
        Path source = Files.writeString(scratch.resolve("probe.cpp"), program(includes, claims));
        String binary = scratch.resolve("probe").toString();
        List<String> compile = new ArrayList<>(List.of("c++", "-std=gnu++17", "-o", binary, source.toString()));
        compile.addAll(headers.options(scratch));
        Tools.run(compile);

        List<String> answers = Tools.run(List.of(binary)).lines().toList();
        assertThat(answers).hasSameSizeAs(claims);
        return IntStream.range(0, claims.size())
                .filter(i -> !claims.get(i).agreesWith(answers.get(i)))
                .mapToObj(i -> "%s is %s, not %s"
                        .formatted(
                                claims.get(i).question(),
                                answers.get(i),
                                claims.get(i).answer()))
                .toList();
    }

    private static String program(List<String> includes, List<Claim> claims) throws IOException {
        StringBuilder text = new StringBuilder();
        try (InputStream shapes = Probe.class.getResourceAsStream("shapes.hpp")) {
            text.append(new String(shapes.readAllBytes(), StandardCharsets.UTF_8));
        }
        includes.forEach(header -> text.append("#include <").append(header).append(">\n"));
        text.append("int main() {\n");
        claims.forEach(
                claim -> text.append("std::puts(").append(claim.question()).append(".c_str());\n"));
        return text.append("}\n").toString();
    }
}
