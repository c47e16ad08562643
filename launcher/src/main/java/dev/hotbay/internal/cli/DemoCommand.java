package dev.hotbay.internal.cli;

import dev.hotbay.internal.container.ClassPath;
import dev.hotbay.internal.container.Container;
import dev.hotbay.shared.revision.Faults;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

/** Starts the ranks without a driver, and tells the demo bundle where the drivers are. That bundle does the rest. */
@Command(name = "demo", description = "Does the main job from end to end, on two ranks.")
final class DemoCommand implements Callable<Integer> {
    private static final int RANKS = 2;
    private static final String DRIVER = "dev.hotbay.driver.";

    @Spec
    @SuppressWarnings("NullAway.Init") // picocli sets it
    CommandSpec command;

    @Parameters(arity = "0..1", paramLabel = "CHECKPOINT", description = "What to load. Without it, a sample.")
    @Nullable
    Path checkpoint;

    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    DeviceOption device = new DeviceOption();

    @Override
    public Integer call() throws Exception {
        if (!Ranks.isRank()) {
            int status = Ranks.launch(RANKS, command, Ranks.Job.DEMO);
            if (status == Main.DONE) {
                Terminal.line("All checks passed on both ranks.");
            }
            return status;
        }
        // The demo removes its driver on purpose.
        Terminal.logDefault("log." + Faults.class.getName(), "error");
        String wanted = device.id != null ? device.id : start.emulatedKind().orElse("host");
        String kind = wanted.replaceFirst(":.*", "");
        try (Container container = start.start(Container.builder().without(name -> name.startsWith(DRIVER)))) {
            ClassPath classPath = container.classPath();
            List<String> arguments = new ArrayList<>(
                    List.of(wanted, start.label(kind), driver(classPath, kind), driver(classPath, "host")));
            if (checkpoint != null) {
                arguments.add(checkpoint.toString());
            }
            return BundleProgram.run(container, classPath.bundle("dev.hotbay.demo"), arguments);
        } catch (IllegalArgumentException e) {
            throw new BadInputException(e);
        }
    }

    private static String driver(ClassPath classPath, String kind) {
        if (!classPath.has(DRIVER + kind)) {
            throw new BadInputException("There is no driver for '" + kind + "'. 'hotbay devices' lists the devices.");
        }
        return classPath.bundle(DRIVER + kind).location().toString();
    }
}
