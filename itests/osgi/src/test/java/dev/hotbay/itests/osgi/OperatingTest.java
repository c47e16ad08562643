package dev.hotbay.itests.osgi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.Assume.assumeTrue;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.core.DeviceLostException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.emulators.Emulator;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import javax.management.openmbean.TabularData;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.apache.felix.hc.api.HealthCheck;
import org.apache.felix.hc.api.Result;
import org.apache.felix.service.command.CommandProcessor;
import org.apache.felix.service.command.CommandSession;
import org.junit.Before;
import org.junit.Test;
import org.ops4j.pax.exam.CoreOptions;
import org.ops4j.pax.exam.Option;
import org.ops4j.pax.exam.OptionUtils;
import org.osgi.framework.Bundle;

/** What an operator sees: commands, health checks, JMX, flight recordings and the log. */
public class OperatingTest extends InFramework {
    private static final int MIB = 1 << 20;

    private Bundle driver;
    private Bundle application;

    @Override
    @org.ops4j.pax.exam.Configuration
    public Option[] framework() {
        return OptionUtils.combine(super.framework(), CoreOptions.bootDelegationPackage("jdk.jfr.internal.*"));
    }

    @Before
    public void installHotbay() throws Exception {
        stack.install("device", "pinned", "console", "monitor");
        driver = stack.install("driver.host");
        application = stack.application("ranker");
    }

    @Test
    public void commandsShowWhoHoldsWhatAndWhyADriverHasNotLeft() throws Exception {
        try (Buffer _ = Stack.pool(application, Vendor.HOST).acquire(2 * MIB)) {
            assertThat(run("hotbay:devices")).containsPattern("host:0 +ready .* 2.0 MiB");
            assertThat(run("hotbay:drivers")).containsPattern("driver +host +yes");
            assertThat(run("hotbay:pools"))
                    .containsPattern("host:0 +pinned +2.0 MiB")
                    .contains("SEGMENTS");
            assertThat(run("hotbay:scopes")).containsPattern("ranker +2.0 MiB +2.0 MiB +none");
            assertThat(run("hotbay:leases")).containsPattern("host:0 +ready +ranker +buffer +1 +2.0 MiB");
            stack.uninstall(driver);
            assertThat(run("hotbay:leases"))
                    .containsPattern("host:0 +gone +ranker")
                    .contains("has stopped");
            assertThat(health("memory").getStatus()).isEqualTo(Result.Status.WARN);
        }
        assertThat(run("hotbay:leases")).isEqualTo("Nothing is held.");
        assertThat(health("devices").getStatus()).isEqualTo(Result.Status.TEMPORARILY_UNAVAILABLE);
    }

    @Test
    public void verifyRunsFromTheShell() throws Exception {
        assertThat(run("hotbay:verify")).contains("dev.hotbay.conformance");
        stack.install("conformance");
        assertThat(run("hotbay:verify host:0"))
                .containsPattern("passed +host:0 buffer")
                .contains(" 0 failed");
    }

    @Test
    public void anAbsentVendorIsHealthyAndARescanFindsItsLibraryLater() throws Exception {
        Path library = Files.createTempDirectory(Jars.root().resolve("itests/osgi/target"), "later")
                .resolve("libcuda.so.1");
        stack.configure("driver.cuda", Map.of("library", library.toString()));
        stack.install("driver.cuda");
        assertThat(run("hotbay:drivers")).containsPattern("driver +cuda +no .*" + Pattern.quote(library.toString()));
        assertThat(health("devices").isOk()).isTrue();
        assertThat(health("devices").toString()).contains("cuda is unavailable");

        Files.createSymbolicLink(library, Emulator.CUDA.driverLibrary());
        assertThat(run("hotbay:rescan")).containsPattern("driver +cuda +yes");
        roundTrip(Stack.device(application, Vendor.CUDA), 4096);
    }

    @Test
    public void aLostDeviceIsCriticalAndStillLetsEverythingClose() throws Exception {
        assumeTrue(
                "Only an emulator can lose a device on demand",
                Vendor.CUDA.emulator().isPresent());
        stack.installDriver(Vendor.CUDA);
        Device device = Stack.device(application, Vendor.CUDA);
        try (DeviceStream stream = device.newStream();
                Buffer memory = device.allocate(MIB)) {
            Emulator.CUDA.lose(0);
            assertThatThrownBy(() -> stream.fill(memory, (byte) 1).await(Await.LIMIT))
                    .isInstanceOf(DeviceLostException.class);
            assertThat(health("devices").getStatus()).isEqualTo(Result.Status.CRITICAL);
            assertThat(health("devices").toString()).contains("cuda:0 is lost");
            assertThat(run("hotbay:devices")).containsPattern("cuda:0 +lost").containsPattern("cuda:1 +ready");
        }
        assertThat(run("hotbay:leases")).isEqualTo("Nothing is held.");
    }

    @Test
    public void aScopeNearItsQuotaIsAWarning() throws Exception {
        Device device = Stack.device(application, Vendor.HOST);
        device.scope().setQuota(MIB);
        try (Buffer _ = device.allocate(MIB)) {
            assertThat(health("memory").getStatus()).isEqualTo(Result.Status.WARN);
            assertThat(health("memory").toString()).contains("ranker");
        }
        assertThat(health("memory").isOk()).isTrue();
    }

    @Test
    public void metricsFollowDevicesPoolsAndScopes() throws Exception {
        MBeanServer server = ManagementFactory.getPlatformMBeanServer();
        var device = new ObjectName("dev.hotbay:type=Device,id=\"host:0\"");
        var pool = new ObjectName("dev.hotbay:type=PinnedPool,id=\"host:0\"");
        try (Buffer _ = Stack.pool(application, Vendor.HOST).acquire(2 * MIB)) {
            assertThat(server.getAttribute(device, "State")).isEqualTo("READY");
            assertThat(server.getAttribute(device, "OutstandingBytes")).isEqualTo(2L * MIB);
            assertThat(cell(server.getAttribute(pool, "Stats"), "active_bytes.current"))
                    .isEqualTo(2L * MIB);
            assertThat(cell(server.getAttribute(new ObjectName("dev.hotbay:type=Scopes"), "UsedBytes"), "ranker"))
                    .isEqualTo(2L * MIB);
        }
        server.invoke(pool, "emptyCache", null, null);
        Await.until(
                "the pool is empty",
                () -> server.getAttribute(device, "OutstandingBytes").equals(0L));
        stack.uninstall(driver);
        assertThat(server.queryNames(new ObjectName("dev.hotbay:id=\"host:0\",*"), null))
                .isEmpty();
        stack.uninstallAll();
        assertThat(server.queryNames(new ObjectName("dev.hotbay:*"), null)).isEmpty();
    }

    @Test
    public void anUnknownSettingIsReportedWithTheKnownOnes() throws Exception {
        PinnedPool pool = Stack.pool(application, Vendor.HOST);
        try (var log = new Log()) {
            stack.configure("pinned", Map.of("max_bytes", "1KiB", "max_byte", "1GiB"));
            log.awaitLine("\"max_byte\"", "max_bytes", "pin_memory_expandable_segments");
        }
        pool.acquire(MIB).close();
    }

    @Test
    public void aFlightRecordingHasAllocationsCopiesTransfersAndCollectives() throws Exception {
        stack.install("storage", "collective", "collective.shm");
        Device device = Stack.device(application, Vendor.HOST);
        Path data = Files.write(Jars.root().resolve("itests/osgi/target/recorded.bin"), new byte[MIB]);
        Path dump = data.resolveSibling("hotbay.jfr");
        List<String> events =
                List.of("dev.hotbay.Allocation", "dev.hotbay.Copy", "dev.hotbay.FileTransfer", "dev.hotbay.Collective");
        try (var recording = new Recording()) {
            events.forEach(event -> recording.enable(event).withoutThreshold());
            recording.start();
            roundTrip(device, MIB);
            try (StorageFile file =
                            Stack.service(application, Storage.class).open(data, Storage.Mode.READ, device.scope());
                    Communicator world =
                            Stack.service(application, Collectives.class).world(device);
                    Tensor tensor = device.allocate(DataType.FLOAT32, MIB / Float.BYTES)) {
                file.read(0, tensor).await(Await.LIMIT);
                world.allReduce(tensor, ReduceOp.SUM);
            }
            recording.dump(dump);
        }
        assertThat(RecordingFile.readAllEvents(dump))
                .filteredOn(event -> event.hasField("bytes") && event.getLong("bytes") == MIB)
                .extracting(event -> event.getEventType().getName())
                .containsAll(events);
    }

    private String run(String line) throws Exception {
        var out = new ByteArrayOutputStream();
        CommandProcessor shell = Stack.service(context.getBundle(), CommandProcessor.class);
        try (CommandSession session = shell.createSession(InputStream.nullInputStream(), out, out)) {
            Object result = session.execute(line);
            return out.toString(UTF_8) + result;
        }
    }

    private Result health(String name) throws Exception {
        return Stack.service(context.getBundle(), HealthCheck.class, "(hc.name=Hotbay " + name + ")")
                .execute();
    }

    private static Object cell(Object table, String key) {
        return ((TabularData) table).get(new Object[] {key}).get("value");
    }
}
