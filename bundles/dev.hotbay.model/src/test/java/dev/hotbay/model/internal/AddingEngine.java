package dev.hotbay.model.internal;

import dev.hotbay.core.UnavailableException;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.model.ModelException;
import dev.hotbay.model.TensorSpec;
import dev.hotbay.model.spi.Block;
import dev.hotbay.model.spi.Engine;
import dev.hotbay.model.spi.Operand;
import dev.hotbay.model.spi.Run;
import dev.hotbay.model.spi.Runner;
import dev.hotbay.model.spi.Session;
import dev.hotbay.model.spi.SessionSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An engine whose models are text, "addend bytes [external file]", and compute y = x + addend in float32[n]. It holds
 * Hotbay to the SPI's promises, and notes each breach.
 */
final class AddingEngine implements Engine {
    final Queue<String> breaches = new ConcurrentLinkedQueue<>();
    final AtomicInteger sessions = new AtomicInteger();
    final AtomicInteger runs = new AtomicInteger();
    volatile boolean started;
    volatile boolean broken;
    volatile boolean opensNothing;
    volatile long scratchBytes = 64;
    volatile long lastInput;
    volatile long lastOutput;
    volatile Path lastFile = Path.of("");

    /** While it is set, a run waits for it or for its cancellation. */
    volatile @Nullable CountDownLatch gate;

    final Semaphore atGate = new Semaphore(0);

    @Override
    public String kind() {
        return "add";
    }

    @Override
    public void start() {
        if (broken) {
            throw new UnavailableException("Its library is missing.");
        }
        expect(!started, "started twice");
        started = true;
    }

    @Override
    public List<String> details() {
        return List.of("It adds.");
    }

    @Override
    public List<Path> externalFiles(Path model, Set<String> suppliedWeights) {
        return Stream.of(words(model)).skip(2).map(Path::of).toList();
    }

    @Override
    public Session open(SessionSpec spec) {
        expect(started, "opened while stopped");
        if (opensNothing) {
            throw new ModelException("This revision knows no such operator.");
        }
        lastFile = spec.file();
        return new Adding(spec);
    }

    @Override
    public void stop() {
        expect(started && sessions.get() == 0, "stopped too soon");
        started = false;
    }

    private void expect(boolean kept, String breach) {
        if (!kept || Thread.currentThread().isVirtual()) {
            breaches.add(kept ? "called on a virtual thread" : breach);
        }
    }

    private static String[] words(Path file) {
        try {
            String text = Files.readString(file);
            if (!text.matches("\\d+ \\d+( \\S+)?")) {
                throw new ModelException("It is no model.");
            }
            return text.split(" ");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static MemorySegment at(long address) {
        return NativeMemory.ALL.asSlice(address);
    }

    private final class Adding implements Session {
        private final AtomicInteger runners = new AtomicInteger();
        private final Block state;
        private final @Nullable Operand weight;

        Adding(SessionSpec spec) {
            String[] words = words(spec.file());
            String addend = words.length > 2 ? words(spec.file().resolveSibling(words[2]))[0] : words[0];
            state = Objects.requireNonNull(spec.allocator().allocate(Long.parseLong(words[1])));
            at(state.address()).set(ValueLayout.JAVA_FLOAT, 0, Float.parseFloat(addend));
            weight = spec.weights().get("addend");
            sessions.incrementAndGet();
        }

        @Override
        public List<TensorSpec> inputs() {
            return List.of(vector("x"));
        }

        @Override
        public List<TensorSpec> outputs() {
            return List.of(vector("y"), vector("echo"));
        }

        @Override
        public Set<String> weightsInUse() {
            return weight == null ? Set.of() : Set.of("addend");
        }

        @Override
        public Runner newRunner() {
            runners.incrementAndGet();
            return new Runner() {
                private volatile boolean cancelled;
                private volatile boolean closed;
                private boolean spent;

                @Override
                public void run(Run run) {
                    expect(!closed && !spent, "ran a closed or cancelled runner");
                    runs.incrementAndGet();
                    try (Block _ = run.allocate(scratchBytes)) {
                        CountDownLatch wait = gate;
                        if (wait != null) {
                            atGate.release();
                            while (wait.getCount() > 0 && !cancelled) {
                                LockSupport.parkNanos(100_000);
                            }
                        }
                        spent = cancelled;
                        if (spent) {
                            throw new ModelException("Terminated.");
                        }
                        add(run);
                    }
                }

                @Override
                public void cancel() {
                    if (closed) {
                        breaches.add("cancelled a closed runner");
                    }
                    cancelled = true;
                }

                @Override
                public void close() {
                    expect(!closed, "closed a runner twice");
                    closed = true;
                    runners.decrementAndGet();
                }
            };
        }

        @Override
        public void close() {
            expect(runners.get() == 0, "closed a session before its runners");
            state.close();
            sessions.decrementAndGet();
        }

        private void add(Run run) {
            Operand x = run.input(0);
            Operand own = run.output(0);
            float addend =
                    at(weight == null ? state.address() : weight.address()).get(ValueLayout.JAVA_FLOAT, 0);
            try (Block block = own == null ? run.allocate(x.layout().byteSize()) : null) {
                Operand y = own != null
                        ? own
                        : new Operand(Objects.requireNonNull(block).address(), x.layout());
                for (long index = 0; index < x.layout().elementCount(); index++) {
                    float value = at(x.address()).getAtIndex(ValueLayout.JAVA_FLOAT, index);
                    at(y.address()).setAtIndex(ValueLayout.JAVA_FLOAT, index, value + addend);
                }
                lastInput = x.address();
                lastOutput = y.address();
                if (own == null) {
                    run.setOutput(0, y, block);
                }
            }
            run.setOutput(1, x, null);
        }

        private static TensorSpec vector(String name) {
            return new TensorSpec(name, DataType.FLOAT32, Optional.of(List.of(new TensorSpec.Axis(-1, "n"))));
        }
    }
}
