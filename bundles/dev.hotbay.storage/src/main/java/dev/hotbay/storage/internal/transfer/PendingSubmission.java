package dev.hotbay.storage.internal.transfer;

import dev.hotbay.core.Completion;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Submission;
import java.time.Duration;
import java.util.concurrent.CompletionStage;

/** What the caller gets of a transfer. It may be kept for ever, so it leads to no file, memory or provider. */
final class PendingSubmission implements Submission {
    private final TransferProgress progress;
    private final Completion completion;

    PendingSubmission(TransferProgress progress, Completion completion) {
        this.progress = progress;
        this.completion = completion;
    }

    @Override
    public long bytesDone() {
        return progress.bytesDone();
    }

    @Override
    public Route route() {
        return progress.route();
    }

    @Override
    public void cancel() {
        progress.cancel();
    }

    @Override
    public boolean isDone() {
        return completion.isDone();
    }

    @Override
    public void await(Duration timeout) {
        completion.await(timeout);
    }

    @Override
    public CompletionStage<Void> stage() {
        // A callback that blocked on one of the queue's few threads could stall the very transfer that it waits for.
        return isDone()
                ? completion.stage()
                : completion.stage().whenCompleteAsync((_, _) -> {}, Thread::startVirtualThread);
    }
}
