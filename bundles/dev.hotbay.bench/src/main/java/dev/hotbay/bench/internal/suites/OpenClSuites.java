package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Result;
import java.io.IOException;
import java.util.List;

/** What Hotbay adds to a real asynchronous runtime, beside bare calls to it. */
final class OpenClSuites {
    private static final int LAUNCHES = 1000;

    private OpenClSuites() {}

    static void waits(Run run) throws IOException, InterruptedException {
        Samples samples = sample(run, "wait", run.times(700, 1500));
        run.report("await", Result.Unit.MICROS, samples.hotbay("await"), samples.side("peer", "clFinish"), 0.8);
        run.report("stage", Result.Unit.MICROS, samples.hotbay("stage"), samples.side("peer", "clFinish"), 0.5);
    }

    static void launch(Run run) throws IOException, InterruptedException {
        Samples samples = sample(run, "launch", Run.with(run.times(1000, 1500), "launches=" + LAUNCHES, "bare=true"));
        run.report("kernel", Result.Unit.MICROS, samples.hotbay("hotbay"), samples.side("peer", "bare FFM"), 0.8);
    }

    static boolean isOpenCl(String device) {
        return device.startsWith("opencl:");
    }

    private static Samples sample(Run run, String work, List<String> words) throws IOException, InterruptedException {
        run.progress("Hotbay and bare calls in turn");
        String device = isOpenCl(run.device()) ? run.device() : "opencl:0";
        return new Samples().read(run.steadyWorker(work, device, List.of(), words));
    }
}
