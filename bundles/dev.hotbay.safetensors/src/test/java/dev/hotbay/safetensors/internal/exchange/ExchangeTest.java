package dev.hotbay.safetensors.internal.exchange;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.core.Lease;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.SharedMemory.Handle;
import dev.hotbay.rig.Rig;
import dev.hotbay.shared.descriptor.Descriptors;
import dev.hotbay.shared.folder.PrivateFolder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The exchange beside peers that are dead, silent, another user's, or wrong. */
@Timeout(60)
class ExchangeTest {
    private static final byte[] CONTENTS = "8 bytes.".getBytes(UTF_8);
    private static final Duration PATIENT = Duration.ofSeconds(30);
    private static final Duration HASTY = Duration.ofMillis(50);

    private final Rig rig = Rig.host();
    private final Device device = rig.device();
    private final Buffer memory = device.sharedMemory().create(100, target -> target.fill((byte) 5));
    private final Handle handle = device.sharedMemory().handleOf(memory).orElseThrow();

    @TempDir
    Path parent;

    private Path folder;
    private int user;
    private Exchange exchange;

    @BeforeEach
    void open() throws IOException {
        folder = PrivateFolder.open(parent, "share");
        user = PrivateFolder.userId();
        exchange = new Exchange(parent, user, PATIENT);
    }

    @AfterEach
    void close() {
        memory.close();
        assertThat(device.scope().usedBytes()).isZero();
        device.outstandingBytes(); // It waits for the frees.
        rig.close();
    }

    private UnixSocket listenAs(String offer) {
        try (var offers = new OfferFolder(parent)) {
            return UnixSocket.listen(offers.address(offer));
        }
    }

    /** A holder of the name "w" that treats each connection so. */
    private AutoCloseable peer(Consumer<UnixSocket> talk) {
        UnixSocket socket = listenAs("w@peer");
        Thread thread = Thread.ofPlatform().start(() -> {
            for (UnixSocket next = socket.accept(); next != null; next = socket.accept()) {
                try (UnixSocket connection = next) {
                    talk.accept(connection);
                }
            }
        });
        return () -> {
            socket.shutdown();
            thread.join();
            socket.close();
        };
    }

    private void assertAttachFails(Exchange by, String... words) {
        assertThatThrownBy(() -> by.attach("w", device))
                .isInstanceOf(CheckpointException.class)
                .hasMessageStartingWith("Cannot attach \"w\". ")
                .hasMessageContainingAll(words);
    }

    private void assertAttaches(Exchange by) {
        Exchange.Attached attached = by.attach("w", device);
        try (Buffer bytes = attached.memory()) {
            assertThat(bytes.toByteArray()).hasSize(100).containsOnly(5);
            assertThat(attached.contents()).isEqualTo(CONTENTS);
        }
    }

    @Test
    void whatKilledHoldersLeftIsPassedOverAndRemoved() {
        listenAs("w@dead").close();
        listenAs("other@dead").close();
        assertAttachFails(exchange, "No process of this user", "--share w");
        assertThat(folder).isEmptyDirectory();

        listenAs("w@dead").close();
        try (Lease _ = exchange.offer("w", device, handle, CONTENTS)) {
            listenAs("w@0").close();
            assertAttaches(exchange);
            listenAs("w@later").close();
        }
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aSilentHolderIsAnErrorAloneAndDelaysNobodyBesideASoundOne() {
        var hasty = new Exchange(parent, user, HASTY);
        Lease sound = exchange.offer("w", device, handle, CONTENTS);
        try (UnixSocket _ = listenAs("w@0")) {
            assertAttaches(new Exchange(parent, user, Duration.ofDays(1)));
            sound.close();
            assertAttachFails(
                    hasty,
                    "w@0 gave no whole answer within 50 ms",
                    "process " + ProcessHandle.current().pid(),
                    "Stop that process");
            assertThatThrownBy(() -> hasty.offer("w", device, handle, CONTENTS))
                    .hasMessageContaining("no whole answer");

            Thread.currentThread().interrupt();
            assertThatThrownBy(() -> exchange.attach("w", device)).isInstanceOf(WaitInterruptedException.class);
            assertThat(Thread.interrupted()).isTrue();
        }
    }

    @Test
    void aClientThatNeverReadsHoldsUpNobody() {
        try (Lease _ = exchange.offer("w", device, handle, CONTENTS);
                var offers = new OfferFolder(parent);
                UnixSocket idle = UnixSocket.unconnected()) {
            assertThat(idle.connect(offers.address(offers.offers("w").getFirst())))
                    .isZero();
            assertAttaches(exchange);
        }
    }

    @Test
    void aHolderThatHangsUpIsAnError() throws Exception {
        try (var _ = peer(_ -> {})) {
            assertAttachFails(exchange, "hung up without a word");
        }
    }

    @ParameterizedTest
    @CsvSource({
        "hotbay-share 1, HTTP/1.1 400, does not speak Hotbay's exchange",
        "hotbay-share 1, hotbay-share 2, speaks version 2",
        "'bytes 100', 'bytes -1', valid line \"bytes\"",
        "mapped-bytes 65536, mapped-bytes 0, valid line \"mapped-bytes\"",
        "device host:0, device host:, valid line \"device\"",
        "'bytes 100', 'bytes 999999', lengths make no sense",
        "mapped-bytes 65536, mapped-bytes 131072, sealed memory file of 131072 bytes",
        "'memory ', 'memory x', valid line \"memory\"",
        "host:0, cuda:3, 'It is not on host:0, but on the device that its holder calls cuda:3'",
        "uuid host, uuid other, (uuid other)"
    })
    void aWrongGreetingIsAnError(String sound, String wrong, String message) throws Exception {
        try (Answer answer = Answer.of(Greeting.of(handle, device), handle.descriptor(), CONTENTS)) {
            byte[] text = new String(answer.greeting().encode(), UTF_8)
                    .replace(sound, wrong)
                    .getBytes(UTF_8);
            try (var _ = peer(client -> client.send(text, answer.memory(), answer.contents()))) {
                assertAttachFails(exchange, message);
            }
        }
    }

    @Test
    void aLaterReleaseMayAddLines() throws Exception {
        try (Answer answer = Answer.of(Greeting.of(handle, device), handle.descriptor(), CONTENTS)) {
            byte[] text = (new String(answer.greeting().encode(), UTF_8) + "colour blue\n").getBytes(UTF_8);
            try (var _ = peer(client -> client.send(text, answer.memory(), answer.contents()))) {
                assertAttaches(exchange);
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "'', sent 0 descriptors",
        "mcccccccccccc, sent 8 descriptors",
        "uc, not that of a sealed memory file",
        "mu, table of contents is not a sealed"
    })
    void wrongDescriptorsAreAnErrorAndAreClosed(String kinds, String message) throws Exception {
        int unsealed = Descriptors.createMemoryFile("unsealed", handle.mappedBytes());
        try (Answer answer = Answer.of(Greeting.of(handle, device), handle.descriptor(), CONTENTS)) {
            int[] sent = kinds.chars()
                    .map(kind -> kind == 'm' ? answer.memory() : kind == 'c' ? answer.contents() : unsealed)
                    .toArray();
            long before = openMemoryFiles();
            try (var _ = peer(client -> client.send(answer.greeting().encode(), sent))) {
                assertAttachFails(exchange, message);
            }
            // An earlier test's memory may have been freed meanwhile.
            assertThat(openMemoryFiles()).isLessThanOrEqualTo(before);
        } finally {
            Descriptors.close(unsealed);
        }
    }

    @Test
    void eachSideRefusesAnotherUser() {
        var stranger = new Exchange(parent, user + 1, PATIENT);
        try (Lease _ = exchange.offer("w", device, handle, CONTENTS)) {
            assertAttachFails(stranger, "runs as another user, " + user);
        }
        try (Lease _ = stranger.offer("w", device, handle, CONTENTS)) {
            assertAttachFails(exchange, "hung up without a word");
        }
    }

    @Test
    void aFolderThatOthersCanEnterIsRefused() throws IOException {
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwxr-xr-x"));
        assertAttachFails(exchange, "mode 700", "HOTBAY_SOCKET_DIR");
    }

    @Test
    void aLockThatIsNeverLetGoIsAnError() {
        try (var other = new OfferFolder(parent)) {
            assertThat(other.tryLock()).isTrue();
            assertThatThrownBy(() -> new Exchange(parent, user, HASTY).offer("w", device, handle, CONTENTS))
                    .hasMessageContaining("keeps the lock");
        }
    }

    @Test
    void aFolderWhosePathIsTooLongForASocketServes() {
        var deep = new Exchange(parent.resolve("d".repeat(200)), user, PATIENT);
        try (Lease _ = deep.offer("w", device, handle, CONTENTS)) {
            assertAttaches(deep);
        }
    }

    private static long openMemoryFiles() throws IOException {
        try (var links = Files.list(Path.of("/proc/self/fd"))) {
            return links.filter(link -> Descriptors.seals(
                                    Integer.parseInt(link.getFileName().toString()))
                            > 1)
                    .count();
        }
    }
}
