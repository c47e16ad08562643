package dev.hotbay.shared.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TextTest {
    @Test
    void terminalCommandsAndLineBreaksAreSpelledOut() {
        assertThat(Text.printable("a\033[2J\r\nb\t" + (char) 0x9b)).isEqualTo("a\\u001b[2J\\r\\nb\\t\\u009b");
    }

    @Test
    void directionOverridesAndBrokenSurrogatesAreSpelledOut() {
        assertThat(Text.printable("" + (char) 0x202e + (char) 0xd800 + (char) 0x2028))
                .isEqualTo("\\u202e\\ud800\\u2028");
    }

    @Test
    void namesInAnyScriptStayAsTheyAre() {
        String name = "层.0.вес.وزن 😀 C:\\x";
        assertThat(Text.printable(name)).isEqualTo(name);
    }

    @Test
    void noCharacterComesOutAsAControl() {
        for (int codePoint = 0; codePoint <= Character.MAX_VALUE; codePoint++) {
            String shown = Text.printable(Character.toString(codePoint));
            assertThat(shown.chars().noneMatch(Character::isISOControl)).isTrue();
        }
    }

    @Test
    void aLongTextIsCutBetweenCharacters() {
        assertThat(Text.printable("😀😀😀", 2)).isEqualTo("😀😀...");
        assertThat(Text.printable("😀😀", 2)).isEqualTo("😀😀");
    }
}
