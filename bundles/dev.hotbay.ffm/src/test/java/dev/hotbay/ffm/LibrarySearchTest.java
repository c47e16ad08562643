package dev.hotbay.ffm;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LibrarySearchTest {
    @TempDir
    Path folder;

    @Test
    void namesAreTriedInOrder() {
        LibrarySearch search = new LibrarySearch("", "libabsent.so.1", "libm.so.6");
        assertThat(search.find().orElseThrow().name()).isEqualTo("libm.so.6");
        assertThat(search.reason()).isEmpty();
    }

    @Test
    void anAbsentLibraryHasAReason() {
        assertThat(new LibrarySearch("", "libabsent.so.2", "libabsent.so.1").reason())
                .isEqualTo("libabsent.so.2 or libabsent.so.1 was not found on the library search path.");
    }

    @Test
    void aConfiguredPathNeverFallsBackToTheSearchPath() {
        Path file = folder.resolve("libm.so.6");
        assertThat(new LibrarySearch(file.toString(), "libm.so.6").reason()).isEqualTo(file + " was not found.");
    }

    @Test
    void aFileThatIsNoLibraryGetsTheLoadersReason() throws Exception {
        Files.writeString(folder.resolve("libtext.so"), "not a library ".repeat(10));
        assertThat(new LibrarySearch(folder.toString(), "libabsent.so", "libtext.so").reason())
                .contains("libtext.so cannot be loaded", "invalid ELF header");
    }

    @Test
    void aLibraryThatAppearsLaterIsFoundOnARescan() throws Exception {
        Path spaced = Files.createDirectory(folder.resolve("my libraries"));
        LibrarySearch search = new LibrarySearch(spaced.toString(), "liblate.so");
        assertThat(search.find()).isEmpty();
        compile(spaced.resolve("liblate.so"), "int late(void) { return 7; }");
        assertThat(search.find()).isEmpty();
        search.rescan();
        assertThat(search.find()
                        .orElseThrow()
                        .function(CFunction.of("late", JAVA_INT))
                        .call())
                .isEqualTo(7);
    }

    @Test
    void onlyAGlobalLibraryLendsItsSymbolsToTheProcess() throws Exception {
        Path file = compile(folder.resolve("liblent.so"), "int hotbay_lent = 1;");
        LibrarySearch search = new LibrarySearch(file.toString());
        long address = search.find().orElseThrow().symbol("hotbay_lent");
        assertThat(NativeLibrary.process().symbol("hotbay_lent")).isZero();
        assertThat(search.global().find()).isPresent();
        assertThat(NativeLibrary.process().symbol("hotbay_lent")).isNotZero().isEqualTo(address);
    }

    @Test
    void aMissingSymbolIsNamed() {
        NativeLibrary libm = NativeLibrary.open("libm.so.6");
        CFunction absent = CFunction.ofVoid("absent");
        assertThat(libm.find(absent)).isEmpty();
        assertThat(libm.missing(CFunction.of("fegetround", JAVA_INT), absent))
                .hasValue("libm.so.6 has no symbol absent.");
        assertThatThrownBy(() -> libm.function(absent)).isInstanceOf(NativeLinkException.class);
    }

    @Test
    void deniedNativeAccessNamesTheFlag() throws Exception {
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--illegal-native-access=deny",
                        "-cp",
                        System.getProperty("java.class.path"),
                        Denied.class.getName())
                .redirectErrorStream(true)
                .start();
        assertThat(new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8))
                .contains("Start it with --enable-native-access=ALL-UNNAMED.");
        assertThat(process.waitFor()).isZero();
    }

    private Path compile(Path library, String source) throws Exception {
        Path file = Files.writeString(folder.resolve("source.c"), source);
        Process compiler =
                new ProcessBuilder("cc", "-shared", "-fPIC", "-o", library.toString(), file.toString()).start();
        assertThat(compiler.waitFor()).isZero();
        return library;
    }

    static final class Denied {
        public static void main(String[] arguments) {
            System.out.println(new LibrarySearch("", "libm.so.6").reason());
        }
    }
}
