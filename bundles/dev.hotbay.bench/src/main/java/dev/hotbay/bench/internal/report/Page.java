package dev.hotbay.bench.internal.report;

import dev.hotbay.bench.internal.support.Resources;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The report as one HTML file, which holds its data and its charting library. */
public final class Page {
    private Page() {}

    public static void write(Report report, Path file) throws IOException {
        String scripts = Stream.of(
                        Resources.text(Page.class, "/echarts.min.js"),
                        data(report),
                        Resources.text(Page.class, "page.js"))
                .map(script -> "<script>\n" + script + "\n</script>\n")
                .collect(Collectors.joining());
        Files.writeString(file, Resources.text(Page.class, "page.html").replace("</body>", scripts + "</body>"));
    }

    /** Without a "&lt;", no text in the data can end its script element. */
    static String data(Report report) throws IOException {
        return "const report = " + report.json().replace("<", "\\u003c") + ";";
    }
}
