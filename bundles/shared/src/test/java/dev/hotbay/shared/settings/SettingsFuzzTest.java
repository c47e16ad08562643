package dev.hotbay.shared.settings;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.shared.settings.SettingsTest.Config;
import dev.hotbay.shared.settings.SettingsTest.Mode;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/** Seeded, and quick unless {@code -Dhotbay.fuzz.seconds} asks for more. */
class SettingsFuzzTest {
    private static final List<String> PIECES = List.of(
            "0",
            "1",
            "9",
            "999999999",
            ".",
            "_",
            "-",
            "+",
            "e",
            "k",
            "M",
            "G",
            "P",
            "i",
            "B",
            "s",
            "ms",
            "d",
            " ",
            "\"",
            "'",
            "#",
            "~/",
            "\0",
            "\033",
            "on",
            "auto",
            "ï»¿",
            "ÿþ",
            "٣",
            "max_bytes",
            "service.");
    private static final List<BiConsumer<Settings, String>> READERS = List.of(
            (settings, key) -> assertThat(settings.bytes(key)).isNotNegative(),
            (settings, key) -> assertThat(settings.duration(key).toNanos()).isNotNegative(),
            Settings::integer,
            Settings::flag,
            Settings::path,
            (settings, key) -> settings.choice(key, Mode.class));

    @Test
    void anyInputIsReadOrRefusedWithAPrintableMessage() {
        var random = new Random(Long.getLong("hotbay.fuzz.seed", 1));
        long end = System.nanoTime()
                + Duration.ofSeconds(Long.getLong("hotbay.fuzz.seconds", 0)).toNanos();
        for (long round = 0; round < 10_000 || System.nanoTime() - end < 0; round++) {
            String key = random.nextInt(8) == 0 ? noise(random) : "library";
            try {
                Settings settings = Settings.read(Config.class, Map.of(key, noise(random)));
                READERS.get(random.nextInt(READERS.size())).accept(settings, "library");
            } catch (IllegalArgumentException refusal) {
                assertThat(refusal).isExactlyInstanceOf(IllegalArgumentException.class);
                assertThat(refusal.getMessage()).contains("library").doesNotContainPattern("\\p{Cntrl}");
            }
        }
    }

    @Test
    void everySpellingOfASizeGivesItsBytes() {
        var random = new Random(2);
        for (int round = 0; round < 2_000; round++) {
            int power = random.nextInt(1, 5);
            long count = random.nextLong(1 << 20);
            String text = count
                    + " ".repeat(random.nextInt(2))
                    + (random.nextBoolean() ? " kmgt" : " KMGT").charAt(power)
                    + List.of("", "B", "i", "iB").get(random.nextInt(4));
            assertThat(Settings.read(Config.class, Map.of("max_bytes", text)).bytes("max_bytes"))
                    .as(text)
                    .isEqualTo(count << (10 * power));
        }
    }

    private static String noise(Random random) {
        var text = new StringBuilder();
        for (int pieces = random.nextInt(6); pieces > 0; pieces--) {
            if (random.nextInt(10) == 0) {
                text.append((char) random.nextInt(1 << 16));
            } else {
                text.append(PIECES.get(random.nextInt(PIECES.size())));
            }
        }
        return text.toString();
    }
}
