package dev.hotbay.itests.mixed;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The steps of one seed, and the checks after each and at the end. */
final class Sequence implements Runnable {
    static final int STEPS = 200;

    private final Installation installation;
    private final World world;

    Sequence(Installation installation, long seed, Map<String, Integer> tally) {
        this.installation = installation;
        world = new World(installation, seed, tally);
    }

    @Override
    public void run() {
        boolean modelHolds = true;
        try (var files = new FileSteps(world);
                var collectives = new CollectiveSteps(world)) {
            List<Step> steps = Stream.of(
                            new MemorySteps(world).steps(),
                            new ScopeSteps(world).steps(),
                            new StreamSteps(world).steps(),
                            new TransferSteps(world).steps(),
                            new GraphSteps(world).steps(),
                            new SharingSteps(world).steps(),
                            files.steps(),
                            collectives.steps())
                    .flatMap(List::stream)
                    .toList();
            try {
                take(steps);
            } catch (RuntimeException e) {
                world.upheaval.excuse(e);
                modelHolds = !world.upheaval.mayFailWork();
            }
            world.holdups.release();
            world.upheaval.awaitOperator();
            if (modelHolds) {
                lastCheck();
            }
            world.upheaval.stopFailing();
        }
        world.closeEverything();
        world.upheaval.finish();
    }

    List<String> history() {
        return world.history;
    }

    /** Frees the threads that wait for a sequence that has failed. */
    void abandon() {
        world.holdups.release();
    }

    private void take(List<Step> steps) {
        steps.forEach(step -> world.tally.putIfAbsent(step.name(), 0));
        List<Step> urn = steps.stream()
                .flatMap(step -> Collections.nCopies(step.weight(), step).stream())
                .toList();
        for (int index = 0; index < STEPS; index++) {
            world.upheaval.beforeStep(index);
            Step step = world.pick(urn);
            if (step.mayWait() && world.holdups.any() && !world.oneIn(5)) {
                continue; // Lets work pile up.
            }
            world.history.add(step.name());
            if (step.mayWait()) {
                world.holdups.releaseSoon();
            }
            if (step.action().getAsBoolean()) {
                world.count(step.name());
            } else {
                world.note("(not possible)");
            }
            if (step.mayWait()) {
                world.holdups.release();
            }
            if (!world.upheaval.mayFailWork()) {
                world.ledger.checkBounds();
            }
        }
    }

    private void lastCheck() {
        world.history.add("last check on " + installation.platform);
        try {
            world.checkEverything();
        } catch (RuntimeException e) {
            if (!world.upheaval.mayFailWork()) {
                throw e;
            }
            world.upheaval.excuse(e);
        }
    }
}
