package dev.hotbay.bench.internal;

import dev.hotbay.bench.internal.report.Page;
import dev.hotbay.bench.internal.report.Report;
import dev.hotbay.bench.internal.report.Table;
import dev.hotbay.bench.internal.suites.Suites;
import dev.hotbay.bench.internal.support.Arguments;
import dev.hotbay.bench.internal.workers.Worker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.osgi.framework.BundleContext;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** The main method of {@code hotbay bench}, and of each worker process that it starts. */
@Component(service = Callable.class, property = "main.thread=true")
public final class Bench implements Callable<Integer> {
    private final BundleContext context;
    private final Arguments arguments;

    @Activate
    public Bench(
            BundleContext context,
            @Reference(service = Object.class, target = "(launcher.arguments=*)") Map<String, Object> launcher) {
        this.context = context;
        arguments = new Arguments(List.of((String[]) Objects.requireNonNull(launcher.get("launcher.arguments"))));
    }

    @Override
    public Integer call() throws Exception {
        if (arguments.find("work").isPresent()) {
            new Worker(context, arguments).work();
            return 0;
        }
        Path page = Path.of(arguments.text("page"));
        Suites.Outcome outcome = Suites.run(arguments);
        Report report = outcome.report();
        boolean json = arguments.flag("json");
        System.out.println(json ? report.json() : Table.of(report));
        Page.write(report, page);
        (json ? System.err : System.out).println("The plots are in " + page);
        Path log = Path.of(page.toString().replaceFirst("\\.html?$", "") + ".log");
        if (!outcome.log().isEmpty()) {
            Files.writeString(log, outcome.log());
            System.err.println("The output of the processes that failed is in " + log);
        }
        if (!outcome.failures().isEmpty()) {
            throw new IllegalStateException(String.join("\n", outcome.failures()));
        }
        return 0;
    }
}
