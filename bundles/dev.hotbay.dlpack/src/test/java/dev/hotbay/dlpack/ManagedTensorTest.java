package dev.hotbay.dlpack;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.foreign.Arena;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ManagedTensorTest {
    private static final DlDevice ROCM = new DlDevice(DlDevice.ROCM, 3);
    private static final Layout LAYOUT = Layout.dense(DataType.BFLOAT16, 2, 3);

    private final Arena arena = Arena.ofConfined();
    private final AtomicInteger releases = new AtomicInteger();

    @BeforeEach
    void forgetDeletions() {
        Peer.DELETIONS.set(0);
    }

    @AfterEach
    void nothingIsLeft() {
        arena.close();
        assertThat(ManagedTensor.liveExports()).isZero();
        assertThat(ManagedTensor.liveImports()).isZero();
    }

    private ManagedTensor export(Abi abi, boolean readOnly) {
        return ManagedTensor.exportUnchecked(
                new TensorDescriptor(0x2000, ROCM, LAYOUT, readOnly), abi, releases::incrementAndGet);
    }

    @ParameterizedTest
    @EnumSource
    void anExportFillsEveryFieldAndLivesUntilItsDeleter(Abi abi) throws Throwable {
        Peer peer = Peer.consume(export(abi, false).detach(), abi);
        assertThat(List.of("data", "byte_offset", "device_type", "device_id", "code", "bits", "lanes"))
                .map(peer::get)
                .containsExactly(0x2000L, 0L, 10L, 3L, 4L, 16L, 1L);
        assertThat(peer.array("shape")).containsExactly(2, 3);
        assertThat(peer.array("strides")).containsExactly(3, 1);
        assertThat(ManagedTensor.liveExports()).isOne();
        assertThat(releases).hasValue(0);

        peer.callDeleterOnNativeThread();
        assertThat(releases).hasValue(1);
    }

    @Test
    void flagsTellOfReadOnlyAndCopiedMemory() throws Throwable {
        Peer peer = Peer.consume(export(Abi.VERSIONED, true).moveAsCopy().detach(), Abi.VERSIONED);
        assertThat(List.of("major", "flags")).map(peer::get).containsExactly(1L, 3L);
        try (ManagedTensor back = peer.adopt()) {
            assertThat(back.descriptor()).isEqualTo(new TensorDescriptor(0x2000, ROCM, LAYOUT, true));
        }
        assertThat(releases).hasValue(1);
    }

    @Test
    void readOnlyMemoryIsRefusedToALegacyConsumer() {
        assertThatThrownBy(() -> export(Abi.LEGACY, true)).isInstanceOf(DlpackException.class);
        assertThat(releases).hasValue(0);
    }

    @Test
    void aReleaseThatThrowsDoesNotReachNativeCode() throws Throwable {
        ManagedTensor export =
                ManagedTensor.exportUnchecked(new TensorDescriptor(8, ROCM, LAYOUT, false), Abi.LEGACY, () -> {
                    releases.incrementAndGet();
                    throw new IllegalStateException("thrown on purpose");
                });
        Peer.consume(export.detach(), Abi.LEGACY).callDeleter();
        assertThat(releases).hasValue(1);
    }

    @Test
    void ownershipMovesOnce() {
        ManagedTensor source = export(Abi.VERSIONED, false);
        ManagedTensor target = source.move();
        source.close();
        assertThat(releases).hasValue(0);
        assertThatIllegalStateException().isThrownBy(source::move);
        assertThatIllegalStateException().isThrownBy(source::detach);
        assertThatIllegalStateException().isThrownBy(source::descriptor);
        IntStream.range(0, 64).parallel().forEach(_ -> target.close());
        assertThat(releases).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void anImportFoldsTheOffsetAndFillsNullStrides(Abi abi) {
        ManagedTensor tensor =
                Peer.produce(arena, abi, 2, 3).set("byte_offset", 12).adopt();
        assertThat(tensor.descriptor().address()).isEqualTo(0x10000 + 12);
        assertThat(tensor.descriptor().layout().strides()).containsExactly(3, 1);
        assertThat(ManagedTensor.liveImports()).isOne();
        tensor.close();
        tensor.close();
        assertThat(Peer.DELETIONS).hasValue(1);
    }

    @ParameterizedTest
    @EnumSource
    void aScalarNeedsNoShapeAndATensorNoDeleter(Abi abi) {
        try (ManagedTensor scalar = Peer.produce(arena, abi).set("deleter", 0).adopt()) {
            assertThat(scalar.descriptor().layout().byteSize()).isEqualTo(4);
        }
    }

    @Test
    void aNullPointerStaysNullWhateverTheOffset() {
        try (ManagedTensor tensor = Peer.produce(arena, Abi.LEGACY, 4)
                .set("data", 0)
                .set("byte_offset", 64)
                .adopt()) {
            assertThat(tensor.descriptor().address()).isZero();
        }
    }

    @Test
    void anUnknownMajorVersionIsReleasedUnread() {
        Peer peer = Peer.produce(arena, Abi.VERSIONED, 4).set("major", 2).set("shape", 8);
        assertThatThrownBy(peer::adopt).isInstanceOf(DlpackException.class).hasMessageContaining("major version 2");
        assertThat(Peer.DELETIONS).hasValue(1);
    }

    @Test
    void paddedNarrowTypesAreRefused() {
        Peer peer = Peer.produce(arena, Abi.VERSIONED, 4)
                .set("code", 17)
                .set("bits", 4)
                .set("flags", 4);
        assertThatThrownBy(peer::adopt).isInstanceOf(DlpackException.class).hasMessageContaining("padded");
    }

    @Test
    void theProducerMayChooseWhereItsDeleterRuns() {
        List<Runnable> calls = new ArrayList<>();
        long struct = Peer.produce(arena, Abi.LEGACY, 4).struct().address();
        ManagedTensor.adoptUnchecked(struct, Abi.LEGACY, calls::add).move().close();
        assertThat(Peer.DELETIONS).hasValue(0);
        calls.forEach(Runnable::run);
        assertThat(Peer.DELETIONS).hasValue(1);
    }
}
