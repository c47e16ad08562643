package dev.hotbay.collective.internal.bootstrap;

import dev.hotbay.collective.internal.call.CheckedCall;
import dev.hotbay.collective.spi.HostTransport;
import dev.hotbay.collective.spi.Operation;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** A rendezvous through an all-gather: that of MPI, which needs no rendezvous itself, or of a communicator that splits. */
final class TransportRendezvous implements Rendezvous {
    private final UnaryOperator<byte[]> allGather;
    private final int size;

    TransportRendezvous(UnaryOperator<byte[]> allGather, int size) {
        this.allGather = allGather;
        this.size = size;
    }

    static TransportRendezvous over(HostTransport transport, int size, Duration timeout) {
        return new TransportRendezvous(own -> allGather(transport, own, size, timeout), size);
    }

    @Override
    public List<String> exchange(String message) {
        byte[] text = message.getBytes(StandardCharsets.UTF_8);
        ByteBuffer lengths = ByteBuffer.wrap(allGather.apply(
                ByteBuffer.allocate(Integer.BYTES).putInt(text.length).array()));
        int longest = IntStream.range(0, size)
                .map(peer -> lengths.getInt(peer * Integer.BYTES))
                .reduce(1, Math::max);
        byte[] texts = allGather.apply(Arrays.copyOf(text, longest));
        return IntStream.range(0, size)
                .mapToObj(peer ->
                        new String(texts, peer * longest, lengths.getInt(peer * Integer.BYTES), StandardCharsets.UTF_8))
                .toList();
    }

    @SuppressWarnings("MustBeClosedChecker") // The arena stays open if the call fails, as MPI may still write there.
    private static byte[] allGather(HostTransport transport, byte[] own, int size, Duration timeout) {
        Arena arena = Arena.ofShared();
        MemorySegment send = arena.allocateFrom(ValueLayout.JAVA_BYTE, own);
        MemorySegment all = arena.allocate((long) own.length * size);
        transport.run(CheckedCall.ofBytes(Operation.ALL_GATHER, send.address(), all.address(), own.length, 0, timeout));
        byte[] result = all.toArray(ValueLayout.JAVA_BYTE);
        arena.close();
        return result;
    }
}
