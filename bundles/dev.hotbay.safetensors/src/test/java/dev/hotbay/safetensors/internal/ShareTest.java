package dev.hotbay.safetensors.internal;

import static dev.hotbay.safetensors.internal.format.Samples.entry;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.checkpoint.Checkpoint;
import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Offer;
import dev.hotbay.checkpoint.Progress;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.core.Lease;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.safetensors.internal.exchange.Exchange;
import dev.hotbay.safetensors.internal.format.Samples;
import dev.hotbay.shared.folder.PrivateFolder;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sharing and attaching, with both ends in this process. */
class ShareTest extends CheckpointFixture {
    private static final byte[] DATA = Samples.pattern(1003);

    /** Of the three tensors with their padding. */
    private static final long SPAN = 1256;

    private Path file;

    @BeforeEach
    void writeModel() throws IOException {
        file = write(
                "model.safetensors",
                DATA,
                "\"__metadata__\":{\"version\":\"7\"}",
                entry("z", "U8", "[3]", 0, 3),
                entry("empty", "F32", "[0,2]", 3, 3),
                entry("ä", "BF16", "[20,25]", 3, 1003));
    }

    @AfterEach
    void noSocketThreadOrMemoryFileIsLeft() throws IOException {
        assertThat(device.outstandingBytes()).isNotNegative(); // It waits for the frees.
        assertThat(PrivateFolder.open(PrivateFolder.socketParent(), "share")).isEmptyDirectory();
        assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("hotbay-share-"));
        assertThat(memoryFiles()).isZero();
    }

    private static long memoryFiles() {
        return Arrays.stream(new File("/proc/self/fd").listFiles())
                .filter(link -> {
                    try {
                        return Files.readSymbolicLink(link.toPath()).toString().startsWith("/memfd:hotbay");
                    } catch (IOException _) {
                        return false;
                    }
                })
                .count();
    }

    private Weights shareable() {
        return checkpoints.load(file, device, LoadPlan.all().shareable(), Progress.NONE);
    }

    private void assertIsTheModel(Weights weights) {
        assertThat(weights.tensors().keySet()).containsExactly("z", "empty", "ä");
        assertThat(weights.tensor("z").toByteArray()).isEqualTo(Arrays.copyOf(DATA, 3));
        assertThat(weights.tensor("ä").toByteArray()).isEqualTo(Arrays.copyOfRange(DATA, 3, 1003));
        assertThat(weights.metadata()).containsEntry("version", "7");
    }

    private void assertRefusesUpdates(Weights weights, String why) {
        try (Checkpoint next = checkpoints.open(file, device)) {
            assertThatIllegalStateException()
                    .isThrownBy(() -> weights.update(next))
                    .withMessageContaining(why);
        }
    }

    private void assertUnknown(String name) {
        assertThatThrownBy(() -> checkpoints.attach(name, device))
                .isInstanceOf(CheckpointException.class)
                .hasMessageContainingAll("Cannot attach \"" + name + "\"", "No process of this user shares");
    }

    @Test
    void attachedWeightsOutliveTheFirstHolderAndAreSharedOn() throws IOException {
        Weights first = shareable();
        assertThat(first.share("ranker").isCopy()).isFalse();
        assertThat(device.scope().usedBytes()).isEqualTo(SPAN);
        try (Weights second = checkpoints.attach("ranker", device)) {
            assertThat(second.contents()).isEqualTo(first.contents());
            assertRefusesUpdates(first, "shared");
            assertRefusesUpdates(second, "attached");
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> second.tensor("z").fill((byte) 0));
            Files.delete(file);

            assertThat(second.share("ranker").isCopy()).isFalse();
            first.close();
            try (Weights third = checkpoints.attach("ranker", device)) {
                assertIsTheModel(third);
            }
        }
        assertUnknown("ranker");
        assertThatIllegalStateException().isThrownBy(() -> first.share("ranker"));
    }

    @Test
    void otherWeightsAreCopiedOnceForAllTheirOffers() {
        try (Weights weights = checkpoints.load(file, device)) {
            Offer one = weights.share("one");
            Offer two = weights.share("two");
            weights.share("one").close();

            assertThat(one.isCopy()).isTrue();
            assertThat(device.scope().usedBytes()).isEqualTo(2 * SPAN);
            assertRefusesUpdates(weights, "shared");
            one.close();
            one.close();
            assertThatThrownBy(() -> checkpoints.attach("one", device)).hasMessageEndingWith("shared: two.");
            try (Weights attached = checkpoints.attach(two.name(), device)) {
                assertIsTheModel(attached);
            }
            two.close();
            assertThat(device.scope().usedBytes()).isEqualTo(SPAN);
        }
    }

    @Test
    void nothingIsReadIntoTheOriginalOfACopyThatIsOnOffer() {
        try (Weights weights = checkpoints.load(file, device);
                Weights other = checkpoints.load(file, device);
                Checkpoint next = checkpoints.open(file, device);
                Tensor view = weights.tensor("ä").reshape(20, 25)) {
            weights.share("one");
            assertThatIllegalStateException()
                    .isThrownBy(() -> next.readInto(Map.of("ä", view)))
                    .withMessageContainingAll("nothing was written", "shared");
            next.readInto(other.tensors());
        }
    }

    @Test
    void aNameThatOtherMemoryHasIsRefusedAndNothingChanges() {
        try (Weights holder = shareable();
                Weights other = checkpoints.load(file, device);
                Checkpoint next = checkpoints.open(file, device)) {
            Offer offer = holder.share("taken");
            assertThatThrownBy(() -> other.share("taken"))
                    .isInstanceOf(CheckpointException.class)
                    .hasMessageContainingAll(
                            "\"taken\"",
                            "Other memory has that name, in process "
                                    + ProcessHandle.current().pid());
            assertThat(device.scope().usedBytes()).isEqualTo(2 * SPAN);
            other.update(next);

            offer.close();
            assertThat(other.share("taken").name()).isEqualTo("taken");
        }
    }

    @Test
    void aSliceAndAnEmptyChoiceAreShared() {
        LoadPlan slice = LoadPlan.of(List.of("ä")).split(_ -> true, 0, 1, 2).shareable();
        try (Weights part = checkpoints.loadAsync(file, device, slice, Progress.NONE);
                Weights none =
                        checkpoints.load(file, device, LoadPlan.of(List.of()).shareable(), Progress.NONE)) {
            part.share("part");
            none.share("n".repeat(64));
            try (Weights attached = checkpoints.attach("part", device);
                    Weights nothing = checkpoints.attach("n".repeat(64), device)) {
                assertThat(attached.tensor("ä").toByteArray()).isEqualTo(Arrays.copyOfRange(DATA, 503, 1003));
                assertThat(nothing.contents()).isEmpty();
            }
        }
    }

    @Test
    void anOfferEndsWithItsScopeAndAnAttachKeepsToAQuota() {
        Scope tenant = rig.scopes().named("tenant");
        try (Weights weights = shareable();
                Scope small = rig.scopes().named("small")) {
            weights.retain(tenant).share("kept");
            small.setQuota(SPAN - 1);
            assertThatThrownBy(() -> checkpoints.attach("kept", device.in(small)))
                    .isInstanceOf(QuotaExceededException.class);

            small.setQuota(SPAN);
            Buffer spare = device.in(small).allocate(1);
            try (Lease _ = small.whenShort(_ -> {
                spare.close();
                return true;
            })) {
                checkpoints.attach("kept", device.in(small)).close();
            }
            tenant.close();
            assertUnknown("kept");
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a/b", "../x", ".hidden", "-x", "a b", "modèle", "a@1", "a\nb", "long"})
    void anOddNameIsRefused(String given) {
        String name = given.equals("long") ? "n".repeat(65) : given;
        try (Weights weights = shareable()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> weights.share(name))
                    .withMessageContaining("1 to 64 ASCII letters")
                    .withMessageNotContaining("\n");
            assertThatIllegalArgumentException().isThrownBy(() -> checkpoints.attach(name, device));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"not JSON", "{\"t\":{\"dtype\":\"U8\",\"shape\":[99999],\"data_offsets\":[0,99999]}}"})
    void aTableOfContentsThatDoesNotFitIsRefused(String table) {
        try (Buffer memory = device.sharedMemory().create(8, _ -> {});
                Lease _ = Exchange.ofUser()
                        .offer(
                                "odd",
                                device,
                                device.sharedMemory().handleOf(memory).orElseThrow(),
                                Samples.file(table, new byte[0]))) {
            assertThatThrownBy(() -> checkpoints.attach("odd", device))
                    .isInstanceOf(CheckpointException.class)
                    .hasMessageContaining("table of contents makes no sense");
        }
    }

    @Test
    void oneOfManyRivalsGetsAName() throws Exception {
        List<Weights> rivals = new ArrayList<>();
        List<Future<Offer>> offers = new ArrayList<>();
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int rival = 0; rival < 8; rival++) {
                rivals.add(shareable());
            }
            rivals.forEach(rival -> offers.add(threads.submit(() -> rival.share("prize"))));
        }
        assertThat(offers)
                .filteredOn(offer -> offer.state() == Future.State.SUCCESS)
                .hasSize(1);
        rivals.forEach(Weights::close);
    }

    @Test
    void noAttachFailsDuringARollingHandOver() throws Exception {
        Weights holder = shareable();
        holder.share("rolling");
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            List<Future<?>> readers = new ArrayList<>();
            for (int reader = 0; reader < 4; reader++) {
                readers.add(threads.submit(() -> {
                    for (int round = 0; round < 50; round++) {
                        try (Weights attached = checkpoints.attach("rolling", device)) {
                            assertIsTheModel(attached);
                        }
                    }
                }));
            }
            while (!readers.stream().allMatch(Future::isDone)) {
                Weights successor = checkpoints.attach("rolling", device);
                successor.share("rolling");
                holder.close();
                holder = successor;
            }
            for (Future<?> reader : readers) {
                reader.get();
            }
        } finally {
            holder.close();
        }
    }
}
