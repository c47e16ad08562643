package dev.hotbay.dlpack;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import java.lang.foreign.Arena;
import java.math.BigInteger;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** Every value of a struct may be hostile; its pointers are valid or null. {@code -Dhotbay.fuzz.seconds} runs longer. */
class StructFuzzTest {
    private static final List<String> FIELDS = List.of(
            "data",
            "device_type",
            "device_id",
            "ndim",
            "code",
            "bits",
            "lanes",
            "byte_offset",
            "major",
            "minor",
            "flags");
    private static final int LEGACY_FIELDS = 8;

    private final SplittableRandom random = new SplittableRandom(Long.getLong("hotbay.fuzz.seed", 20240229));

    @Test
    void aStructIsUnderstoodOrRefusedAndIsDeletedOnce() {
        long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(Long.getLong("hotbay.fuzz.seconds", 0));
        long accepted = 0;
        long refused = 0;
        while (accepted + refused < 10_000 || System.nanoTime() - end < 0) {
            Peer.DELETIONS.set(0);
            try (Arena arena = Arena.ofConfined();
                    ManagedTensor tensor = hostileStruct(arena).adopt()) {
                checkExtent(tensor.descriptor().layout());
                checkRoundTrip(tensor.descriptor());
                accepted++;
            } catch (DlpackException e) {
                refused++;
            }
            assertThat(Peer.DELETIONS).hasValue(1);
        }
        assertThat(List.of(accepted, refused)).allMatch(count -> count > 1000);
        assertThat(ManagedTensor.liveImports() + ManagedTensor.liveExports()).isZero();
        System.out.println("DLPack structs accepted: " + accepted + ", refused: " + refused);
    }

    private Peer hostileStruct(Arena arena) {
        Abi abi = Abi.values()[random.nextInt(2)];
        Peer peer = Peer.produce(arena, abi, dimensions(0)).set("ndim", random.nextInt(5));
        if (random.nextBoolean()) {
            peer.set("strides", arena.allocateFrom(JAVA_LONG, dimensions(-6)).address());
        }
        if (random.nextInt(20) == 0) {
            peer.set("shape", 0);
        }
        for (int changes = random.nextInt(3); changes > 0; changes--) {
            peer.set(FIELDS.get(random.nextInt(abi == Abi.LEGACY ? LEGACY_FIELDS : FIELDS.size())), awkward());
        }
        return peer;
    }

    private long[] dimensions(long least) {
        return LongStream.generate(() -> random.nextInt(6) == 0 ? awkward() : random.nextLong(least, 6))
                .limit(Layout.MAX_RANK)
                .toArray();
    }

    private long awkward() {
        return switch (random.nextInt(4)) {
            case 0 -> random.nextLong(-2, 70);
            case 1 -> (1L << random.nextInt(64)) + random.nextInt(-1, 2);
            case 2 -> -(1L << random.nextInt(64));
            default -> random.nextLong();
        };
    }

    private static void checkExtent(Layout layout) {
        if (layout.elementCount() == 0) {
            assertThat(layout.shape()).contains(0);
            return;
        }
        BigInteger before = BigInteger.ZERO;
        BigInteger after = BigInteger.ONE;
        BigInteger count = BigInteger.ONE;
        for (int axis = 0; axis < layout.rank(); axis++) {
            BigInteger reach =
                    BigInteger.valueOf(layout.size(axis) - 1).multiply(BigInteger.valueOf(layout.stride(axis)));
            before = before.subtract(reach.min(BigInteger.ZERO));
            after = after.add(reach.max(BigInteger.ZERO));
            count = count.multiply(BigInteger.valueOf(layout.size(axis)));
        }
        BigInteger bits = BigInteger.valueOf(layout.dataType().elementBits());
        assertThat(List.of(before, after, count))
                .map(elements -> elements.multiply(bits)
                        .add(BigInteger.valueOf(7))
                        .shiftRight(3)
                        .longValueExact())
                .containsExactly(-layout.lowestOffset(), layout.endOffset(), layout.byteSize());
    }

    private static void checkRoundTrip(TensorDescriptor descriptor) {
        long struct = ManagedTensor.exportUnchecked(descriptor, Abi.VERSIONED, () -> {})
                .detach();
        try (ManagedTensor back = ManagedTensor.adoptUnchecked(struct, Abi.VERSIONED)) {
            assertThat(back.descriptor()).isEqualTo(descriptor);
        } catch (DlpackException e) {
            throw new AssertionError(descriptor + " could not be read back", e);
        }
    }
}
