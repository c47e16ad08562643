package dev.hotbay.itests.launcher;

import dev.hotbay.device.Device;
import java.util.Arrays;
import java.util.Map;
import java.util.concurrent.Callable;

/** The main component of a bundle that {@link RunCommandTest} runs. */
public final class Greeter implements Callable<Integer> {
    private Device device;
    private Map<String, Object> launcher;

    @Override
    public Integer call() {
        System.out.println(device.id() + " " + Arrays.toString((String[]) launcher.get("launcher.arguments")));
        return 7;
    }
}
