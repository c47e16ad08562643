package dev.hotbay.shared.library;

import java.io.IOException;
import java.util.Objects;
import org.osgi.framework.Bundle;
import org.osgi.framework.BundleContext;
import org.osgi.framework.FrameworkUtil;
import org.osgi.framework.InvalidSyntaxException;
import org.osgi.framework.ServiceReference;
import org.osgi.service.cm.Configuration;
import org.osgi.service.cm.ConfigurationAdmin;
import org.slf4j.LoggerFactory;

/** Reads {@code python.executable} from Configuration Admin, as a library may be needed before that bundle starts. */
final class PythonSetting {
    private PythonSetting() {}

    /** The setting, or an empty string. */
    static String read() {
        Bundle bundle = FrameworkUtil.getBundle(PythonSetting.class);
        BundleContext context = bundle == null ? null : bundle.getBundleContext();
        if (context == null) {
            return "";
        }
        ServiceReference<ConfigurationAdmin> reference = context.getServiceReference(ConfigurationAdmin.class);
        if (reference == null) {
            return "";
        }
        try {
            ConfigurationAdmin admin = context.getService(reference);
            Configuration[] found = admin == null ? null : admin.listConfigurations("(service.pid=hotbay.python)");
            return found == null
                    ? ""
                    : Objects.toString(found[0].getProperties().get("executable"), "")
                            .strip();
        } catch (IOException | InvalidSyntaxException | IllegalStateException e) {
            LoggerFactory.getLogger(PythonSetting.class)
                    .warn("Cannot read the setting python.executable: {}", e.toString());
            return "";
        } finally {
            context.ungetService(reference);
        }
    }
}
