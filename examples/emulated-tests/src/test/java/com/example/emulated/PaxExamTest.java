package com.example.emulated;

import static org.junit.Assert.assertArrayEquals;
import static org.ops4j.pax.exam.CoreOptions.bundle;
import static org.ops4j.pax.exam.CoreOptions.junitBundles;
import static org.ops4j.pax.exam.CoreOptions.systemPackages;
import static org.ops4j.pax.exam.cm.ConfigurationAdminOptions.newConfiguration;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.testing.EmulatedStack;
import java.io.File;
import java.util.ArrayList;
import java.util.List;
import javax.inject.Inject;
import org.junit.Test;
import org.junit.runner.RunWith;
import org.ops4j.pax.exam.Configuration;
import org.ops4j.pax.exam.Option;
import org.ops4j.pax.exam.cm.ConfigurationOption;
import org.ops4j.pax.exam.junit.PaxExam;
import org.ops4j.pax.exam.util.Filter;

/** A bundle on an emulated GPU. The one test dependency has put the framework and every bundle on the class path. */
@RunWith(PaxExam.class)
public class PaxExamTest {
    private static final String BUNDLES = "(org.osgi.(util.*|service.component)|org.apache.felix.(scr|configadmin)"
            + "|dev.hotbay.(api|dlpack|ffm|device|driver.cuda|collective.nccl|storage.cufile))-\\d.*";

    @Inject
    @Filter("(device.id=cuda:0)")
    private Device gpu;

    @Configuration
    public Option[] framework() {
        List<Option> options = new ArrayList<>(List.of(junitBundles(), systemPackages("org.slf4j;version=1.7.36")));
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator)) {
            File jar = new File(entry);
            if (jar.getName().matches(BUNDLES)) {
                options.add(bundle(jar.toURI().toString()));
            }
        }
        EmulatedStack.CUDA.configurations().forEach((pid, properties) -> {
            ConfigurationOption configuration = newConfiguration(pid);
            properties.forEach(configuration::put);
            options.add(configuration.asOption());
        });
        return options.toArray(Option[]::new);
    }

    @Test
    public void bytesReachTheDeviceAndComeBack() {
        try (Buffer buffer = gpu.allocate(3)) {
            buffer.write(new byte[] {1, 2, 3});
            assertArrayEquals(new byte[] {1, 2, 3}, buffer.toByteArray());
        }
    }
}
