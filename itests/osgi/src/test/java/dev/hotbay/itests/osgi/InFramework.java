package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.ops4j.pax.exam.CoreOptions.bundle;
import static org.ops4j.pax.exam.CoreOptions.frameworkProperty;
import static org.ops4j.pax.exam.CoreOptions.junitBundles;
import static org.ops4j.pax.exam.CoreOptions.systemPackages;

import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.emulators.Live;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import javax.inject.Inject;
import org.junit.After;
import org.junit.Before;
import org.junit.runner.RunWith;
import org.ops4j.pax.exam.Configuration;
import org.ops4j.pax.exam.Option;
import org.ops4j.pax.exam.ProbeBuilder;
import org.ops4j.pax.exam.TestProbeBuilder;
import org.ops4j.pax.exam.junit.PaxExam;
import org.ops4j.pax.exam.spi.reactors.ExamReactorStrategy;
import org.ops4j.pax.exam.spi.reactors.PerClass;
import org.osgi.framework.BundleContext;
import org.osgi.framework.Constants;

/**
 * A test that runs inside a real framework. That starts with Declarative Services, Configuration Admin and the three
 * bundles that export packages; each test installs the rest while it runs, and they are uninstalled after it.
 */
@RunWith(PaxExam.class)
@ExamReactorStrategy(PerClass.class)
public abstract class InFramework {
    static final boolean FULL = "1".equals(System.getenv("HOTBAY_TEST_FULL"));

    @Inject
    protected BundleContext context;

    Stack stack;

    private final Map<Emulator, Map<Live, Long>> aliveBefore = new HashMap<>();

    @Configuration
    public Option[] framework() {
        List<Option> options = new ArrayList<>(List.of(
                junitBundles(),
                frameworkProperty("felix.bootdelegation.implicit").value("false"),
                systemPackages(
                        "dev.hotbay.emulators",
                        "org.assertj.core.api",
                        "org.assertj.core.api.iterable",
                        "org.slf4j;version=1.7.36",
                        "org.slf4j.helpers;version=1.7.36")));
        Stream.of(
                        "org.osgi.util.function",
                        "org.osgi.util.promise",
                        "org.osgi.service.component",
                        "org.apache.felix.configadmin",
                        "org.apache.felix.scr",
                        "org.apache.felix.gogo.runtime",
                        "org.apache.felix.healthcheck.api",
                        "dev.hotbay.dlpack",
                        "dev.hotbay.api",
                        "dev.hotbay.ffm")
                .forEach(
                        artifact -> options.add(bundle(Jars.of(artifact).toUri().toString())));
        return options.toArray(Option[]::new);
    }

    /**
     * Wires the packages that tests use from many threads. Where two threads make the same dynamic import at once, Felix
     * can fail one of them, and the JVM then remembers that failure.
     */
    @ProbeBuilder
    public TestProbeBuilder probe(TestProbeBuilder probe) {
        return probe.setHeader(Constants.REQUIRE_BUNDLE, "system.bundle,dev.hotbay.api,dev.hotbay.dlpack");
    }

    @Before
    public void openStack() {
        stack = new Stack(context);
        emulators().forEach(emulator -> {
            emulator.reset();
            aliveBefore.put(emulator, emulator.live());
        });
    }

    /** Whatever a test did, the vendors' libraries were called rightly and have nothing left alive. */
    @After
    public void closeStack() throws Exception {
        stack.close();
        for (Emulator emulator : emulators()) {
            assertThat(emulator.misuse()).isEmpty();
            Await.untilAsserted(() -> assertThat(emulator.live()).isEqualTo(aliveBefore.get(emulator)));
        }
    }

    private static List<Emulator> emulators() {
        return Stream.of(Vendor.values())
                .flatMap(vendor -> vendor.emulator().stream())
                .toList();
    }

    /** Sends bytes up from pinned memory and reads them back. */
    static void roundTrip(Device device, int bytes) {
        byte[] data = new byte[bytes];
        new Random(bytes).nextBytes(data);
        try (DeviceStream stream = device.newStream();
                Buffer pinned = device.allocatePinned(bytes);
                Buffer memory = device.allocate(bytes)) {
            pinned.write(data);
            stream.copy(pinned, memory).await(Await.LIMIT);
            assertThat(Arrays.mismatch(data, memory.toByteArray())).isEqualTo(-1);
        }
    }
}
