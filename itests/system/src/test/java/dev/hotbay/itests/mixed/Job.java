package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.hotbay.core.Completion;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import org.jspecify.annotations.Nullable;

/** Queued work, and the failure that it must end with, if any. */
final class Job {
    final Lane lane;
    final Completion completion;
    final @Nullable Fault fault;

    private final World world;
    private final String step;
    private boolean settled;
    private @Nullable Throwable failure;

    Job(World world, Lane lane, Completion completion, @Nullable Fault fault) {
        this.world = world;
        this.lane = lane;
        this.completion = completion;
        this.fault = fault;
        step = world.history.getLast();
        world.jobs.add(this);
    }

    boolean isSettled() {
        return settled;
    }

    /** Waits for it and checks how it ended. This goes by its stage, as {@code await} would stop a failure's spread. */
    @Nullable
    Throwable settle() {
        if (!settled) {
            Throwable thrown = catchThrowable(completion.stage().toCompletableFuture()::join);
            failure = thrown instanceof CompletionException ? thrown.getCause() : thrown;
            settled = true;
            check();
        }
        return failure;
    }

    void await() {
        Throwable thrown = catchThrowable(completion::await);
        assertThat(thrown).as("what await throws for %s", step).isSameAs(settle());
        if (fault != null) {
            fault.thrown = true;
        }
    }

    private void check() {
        Throwable expected = fault == null ? null : fault.cause();
        if (fault == null ? failure == null : fault.type.isInstance(failure) && Objects.equals(failure, expected)) {
            return;
        }
        if (failure instanceof RuntimeException e && world.upheaval.mayFailWork()) {
            throw e;
        }
        throw new AssertionError(
                "'%s' ended with %s, not %s."
                        .formatted(step, failure, fault == null ? "well" : "the failure " + expected),
                failure);
    }
}
