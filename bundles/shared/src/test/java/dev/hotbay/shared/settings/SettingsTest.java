package dev.hotbay.shared.settings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;

class SettingsTest {
    private static final String MARK = Character.toString(0xFEFF);

    enum Mode {
        AUTO,
        DIRECT_ONLY
    }

    @interface Config {
        String max__bytes() default "1GiB";

        String timeout() default "30s";

        boolean trace() default false;

        int depth() default 4;

        Mode mode() default Mode.AUTO;

        String library() default "";
    }

    private static Settings with(String key, Object value) {
        return Settings.read(Config.class, Map.of(key, value));
    }

    private static Settings saved(String file, Charset charset) throws IOException {
        var properties = new Properties();
        properties.load(new ByteArrayInputStream(file.getBytes(charset)));
        Map<String, Object> merged = new HashMap<>(Map.of("max_bytes", "1GiB"));
        properties.forEach((key, value) -> merged.put((String) key, value));
        return Settings.read(Config.class, merged);
    }

    @Test
    void defaultsComeFromTheAnnotationType() {
        Settings settings = Settings.defaults(Config.class);
        assertThat(settings.bytes("max_bytes")).isEqualTo(1L << 30);
        assertThat(settings.duration("timeout")).isEqualTo(Duration.ofSeconds(30));
        assertThat(settings.flag("trace")).isFalse();
        assertThat(settings.integer("depth")).isEqualTo(4);
        assertThat(settings.choice("mode", Mode.class)).isEqualTo(Mode.AUTO);
        assertThat(settings.path("library")).isEmpty();
    }

    @Test
    void aSizeMayBeWrittenInAnyCommonWay() {
        for (Object size : List.of(
                "512MiB",
                "512m",
                "0.5G",
                ".5gb",
                " 512 Mi ",
                "\"512M\"",
                "“512M”",
                "536_870_912",
                "512m # half",
                1 << 29)) {
            assertThat(with("max_bytes", size).bytes("max_bytes"))
                    .as("%s", size)
                    .isEqualTo(1L << 29);
        }
    }

    @Test
    void aBadSizeIsRefusedByName() {
        for (String size : List.of("-1", "lots", "1,5G", "0.5", "1e3", "8192P", "5mm", "1.2.3k", "9".repeat(100_000))) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> with("max_bytes", size).bytes("max_bytes"))
                    .withMessageContainingAll("max_bytes", "512MiB")
                    .satisfies(e -> assertThat(e.getMessage()).hasSizeLessThan(200));
        }
    }

    @Test
    void aTimeNeedsItsUnit() {
        assertThat(with("timeout", "100ms").duration("timeout")).isEqualTo(Duration.ofMillis(100));
        assertThat(with("timeout", "1.5 MIN").duration("timeout")).isEqualTo(Duration.ofSeconds(90));
        assertThat(with("timeout", "0").duration("timeout")).isZero();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> with("timeout", "30").duration("timeout"))
                .withMessageContaining("unit");
    }

    @Test
    void switchesAndChoicesIgnoreCase() {
        for (Object on : List.of("True", "on", "YES", "1", true)) {
            assertThat(with("trace", on).flag("trace")).isTrue();
        }
        assertThat(with("Trace", "Off").flag("trace")).isFalse();
        assertThat(with("mode", "Direct-Only").choice("mode", Mode.class)).isEqualTo(Mode.DIRECT_ONLY);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> with("trace", "ture").flag("trace"));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> with("mode", "fast").choice("mode", Mode.class))
                .withMessageContaining("auto, direct_only");
    }

    @Test
    void boundsAreInclusive() {
        assertThat(with("depth", "8").integer("depth", 1, 8)).isEqualTo(8);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> with("depth", "9").integer("depth", 1, 8))
                .withMessageContaining("from 1 to 8");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> with("max_bytes", "1").bytes("max_bytes", 4096, Long.MAX_VALUE))
                .withMessageContaining("at least 4096");
    }

    @Test
    void anUnknownKeyIsReportedWithTheKnownOnes() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> with("max.bytes", "1m"))
                .withMessage("Unknown setting \"max.bytes\". "
                        + "The known settings are: depth, library, max_bytes, mode, timeout, trace.");
    }

    @Test
    void aRefusalIsLoggedUnderItsPidAndChangesNothing() {
        List<Integer> applied = new ArrayList<>();
        var log = new ByteArrayOutputStream();
        PrintStream original = System.err;
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            for (String key : List.of("depth=2", "depth=deep", "deepth=3", "depth=5")) {
                String[] pair = key.split("=", 2);
                Settings.apply(
                        Config.class,
                        Map.of("service.pid", "hotbay.pool", pair[0], pair[1]),
                        settings -> applied.add(settings.integer("depth")));
            }
        } finally {
            System.setErr(original);
        }
        assertThat(applied).containsExactly(2, 5);
        assertThat(log.toString(UTF_8))
                .hasLineCount(2)
                .contains("The settings of hotbay.pool are unchanged. The setting depth is \"deep\"")
                .contains("The settings of hotbay.pool are unchanged. Unknown setting \"deepth\"");
    }

    @Test
    void theFrameworksKeysAndTheComponentsOwnPass() {
        for (String key : List.of(
                "service.pid", "component.id", "felix.fileinstall.filename", "osgi.command.scope", "$000.target")) {
            assertThat(with(key, "x").integer("depth")).isEqualTo(4);
        }
        assertThat(Settings.read(Config.class, Map.of("kind", "x"), "kind").integer("depth"))
                .isEqualTo(4);
    }

    @Test
    void aFileIsReadHoweverItWasSaved() throws IOException {
        for (String charset : List.of("UTF-8", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE")) {
            for (String start : List.of("", "# pool\r\n", "\r\n")) {
                Settings settings = saved(MARK + start + "max_bytes = 512m  \r\ndepth=2\r\n", Charset.forName(charset));
                assertThat(settings.bytes("max_bytes")).as(charset).isEqualTo(1L << 29);
                assertThat(settings.integer("depth")).as(charset).isEqualTo(2);
            }
        }
    }

    @Test
    void filesThatWereJoinedKeepTheirSettings() throws IOException {
        for (String charset : List.of("UTF-8", "UTF-16LE", "UTF-16BE")) {
            Settings settings = saved(MARK + "depth=2\r\n" + MARK + "max_bytes=512m\r\n", Charset.forName(charset));
            assertThat(settings.bytes("max_bytes")).as(charset).isEqualTo(1L << 29);
        }
    }

    @Test
    void aPathKeepsItsLettersAndSigns() throws IOException {
        assertThat(saved("library=/opt/é\0", UTF_8).text("library")).isEqualTo("/opt/é");
        assertThat(saved("library = \"/opt/é 库 #1/lib.so\"\n", UTF_8).text("library"))
                .isEqualTo("/opt/é 库 #1/lib.so");
        assertThat(with("library", "~/lib.so").path("library"))
                .contains(Path.of(System.getProperty("user.home"), "lib.so"));
    }
}
