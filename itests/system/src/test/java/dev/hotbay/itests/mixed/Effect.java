package dev.hotbay.itests.mixed;

import java.util.List;

/** What one piece of work reads and writes, and what it does to the model if it succeeds. */
record Effect(List<Cells> reads, List<Cells> writes, Runnable apply) {
    static Effect copy(Cells source, Cells target) {
        return new Effect(List.of(source), List.of(target), () -> target.set(source.get()));
    }

    static Effect fill(Cells target, byte value) {
        return new Effect(List.of(), List.of(target), () -> target.fill(value & 0xff));
    }
}
