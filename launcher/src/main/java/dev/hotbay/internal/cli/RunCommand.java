package dev.hotbay.internal.cli;

import dev.hotbay.internal.container.BundleFile;
import dev.hotbay.internal.container.Container;
import dev.hotbay.python.Python;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "run", description = "Runs a bundle, a .java file or a .py script, on one rank or several.")
final class RunCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "APP", description = "The application. Options for hotbay go before it.")
    Path application = Path.of("");

    @Parameters(index = "1..*", paramLabel = "ARGS", description = "The application's own arguments.")
    List<String> arguments = new ArrayList<>();

    @Mixin
    RankOptions ranks = new RankOptions();

    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    DeviceOption device = new DeviceOption();

    @Override
    public Integer call() throws Exception {
        BadInputException.requireFile(application);
        String name = application.toString().toLowerCase(Locale.ROOT);
        Callable<Integer> work = switch (name.substring(name.lastIndexOf('.') + 1)) {
            case "java" -> this::runSource;
            case "jar" -> this::runBundle;
            case "py" -> this::runScript;
            default ->
                throw new BadInputException(application + " is not a bundle (.jar), a .java file or a .py script.");
        };
        if (device.id != null) {
            start.given.putIfAbsent("device.preferred", device.id);
        }
        return ranks.launches() ? ranks.launch(Ranks.Job.APPLICATION) : work.call();
    }

    /** The program calls {@code Hotbay.start()} itself, as it would anywhere, and that finds the options' effect. */
    private int runSource() throws IOException, ClassNotFoundException, InterruptedException {
        if (!start.bundles.isEmpty()) {
            throw new BadInputException("--bundle does not reach a .java program, which starts Hotbay itself. "
                    + "Install the bundle through Hotbay.context().");
        }
        if (!start.settings().isEmpty()) {
            // A mistake in the options is reported as one, and not as the program's exception.
            try (Container container = start.startUnmonitored()) {
                device.check(container);
            }
            start.settings().forEach((key, value) -> System.setProperty(Container.SETTING_PROPERTY + key, value));
        }
        return SourceProgram.run(application, arguments);
    }

    private int runBundle() throws Exception {
        BundleFile bundle = StartOptions.bundle(application);
        try (Container container = start.start()) {
            device.check(container);
            return BundleProgram.run(container, bundle, arguments);
        }
    }

    private int runScript() {
        try (Container container = start.start()) {
            return container
                    .service(Python.class)
                    .runAndFinalize(device.choose(container, start), application, arguments);
        }
    }
}
