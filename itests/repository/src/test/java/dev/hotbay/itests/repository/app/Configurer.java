package dev.hotbay.itests.repository.app;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.ConfigurationAdmin;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;

/** Applies the lines "PID KEY VALUE" of a file, in order. */
@Component
public final class Configurer {
    @Activate
    public Configurer(BundleContext context, @Reference ConfigurationAdmin admin) throws IOException {
        Map<String, Map<String, String>> byPid = new LinkedHashMap<>();
        for (String line : Files.readAllLines(Path.of(context.getProperty("settings")))) {
            String[] words = line.split(" ", 3);
            byPid.computeIfAbsent(words[0], _ -> new HashMap<>()).put(words[1], words[2]);
        }
        for (var settings : byPid.entrySet()) {
            admin.getConfiguration(settings.getKey(), "?").update(FrameworkUtil.asDictionary(settings.getValue()));
        }
    }
}
