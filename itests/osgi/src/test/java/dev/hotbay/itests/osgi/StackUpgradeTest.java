package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.conformance.Conformance;
import dev.hotbay.conformance.Conformance.Outcome;
import dev.hotbay.conformance.Conformance.Result;
import dev.hotbay.core.Status;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.itests.osgi.app.StackLoad;
import dev.hotbay.storage.Storage;
import java.io.ByteArrayInputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import org.junit.Test;
import org.osgi.framework.Bundle;

/** A vendor's driver, transport and storage provider upgrade and roll back beneath two ranks. */
public class StackUpgradeTest extends InFramework {
    /** Each is one upgrade and one rollback of every bundle. */
    private static final int CYCLES = FULL ? 100 : 4;

    @Test
    public void sharedMemory() throws Exception {
        upgradeAndRollBack(Vendor.HOST, "shm");
    }

    @Test
    public void cuda() throws Exception {
        upgradeAndRollBack(Vendor.CUDA, "nccl");
    }

    @Test
    public void rocm() throws Exception {
        upgradeAndRollBack(Vendor.ROCM, "rccl");
    }

    @Test
    public void ascend() throws Exception {
        upgradeAndRollBack(Vendor.ASCEND, "hccl");
    }

    /** The rest of its first large all-reduce is in classes that the old revision had not yet needed. */
    @Test
    public void aCallThatWaitsForItsPeerOutlastsTheRefreshOfItsBundle() throws Exception {
        Bundle old = stack.install("device", "driver.host", "collective", "collective.shm");
        List<Communicator> pair = form(stack.application("server"), Vendor.HOST);
        var early = new FutureTask<>(() -> sum(pair.getFirst()));
        Thread caller = Thread.ofPlatform().start(early);
        Await.until(
                "rank 0 waits", () -> Arrays.toString(caller.getStackTrace()).contains("PeerWait"));

        stack.install(Jars.revision("collective.shm", "2.0.0"));
        WeakReference<ClassLoader> retired = stack.uninstall(old);

        assertThat(sum(pair.getLast())).isEqualTo(2);
        assertThat(early.get()).isEqualTo(2);
        Await.collected(List.of(retired));
    }

    @Test
    public void anApplicationThatStartsBeforeAnInstalledTransportGetsIt() throws Exception {
        stack.install("device", "pinned", "collective", "collective.shm");
        stack.installDriver(Vendor.CUDA);
        Bundle application = stack.application("server");
        Bundle nccl = context.installBundle(
                "test:nccl", new ByteArrayInputStream(Files.readAllBytes(Jars.hotbay("collective.nccl"))));
        try {
            assertThat(form(application, Vendor.CUDA))
                    .allMatch(rank -> !rank.route().staged());
            nccl.stop();
            assertThat(form(application, Vendor.CUDA))
                    .allMatch(rank -> rank.route().staged());
        } finally {
            stack.uninstall(nccl);
        }
    }

    @Test
    public void bundlesOfTheFirstReleaseStillPassAndGiveWayToTodays() throws Exception {
        stack.install(Stack.CORE);
        Bundle driver = stack.install(released("driver.host"));
        Bundle transport = stack.install(released("collective.shm"));
        stack.install("conformance");
        Bundle application = stack.application("server");
        assertThat(details())
                .filteredOn(detail -> detail.contains("1.0.0 is serving"))
                .hasSize(2);

        List<Result> results = Stack.service(application, Conformance.class).verify("host:0", _ -> {});
        assertThat(results)
                .filteredOn(result -> result.outcome() == Outcome.FAILED)
                .isEmpty();
        assertThat(results)
                .filteredOn(result -> result.outcome() == Outcome.PASSED)
                .extracting(Result::name)
                .contains("collective.all-reduce", "collective.split-into-groups");

        Device device = Stack.device(application, Vendor.HOST);
        List<Communicator> pair = form(application, Vendor.HOST);
        stack.install("driver.host", "collective.shm");
        List<WeakReference<ClassLoader>> retired = List.of(stack.uninstall(driver), stack.uninstall(transport));
        roundTrip(device, 4096);
        assertThatThrownBy(pair.getFirst()::barrier).isInstanceOf(UnavailableException.class);
        Await.collected(retired);
    }

    private void upgradeAndRollBack(Vendor vendor, String transport) throws Exception {
        stack.install(Stack.CORE);
        vendor.configure(stack);
        List<Bundle> serving = install(vendor, "2.0.0");
        Bundle application = stack.application("server");
        Path file = Files.createTempFile(Jars.root().resolve("itests/osgi/target"), "weights", ".bin");
        List<WeakReference<ClassLoader>> retired = new ArrayList<>();
        var load = new StackLoad(
                Stack.service(application, Collectives.class),
                Stack.service(application, Storage.class),
                devices(application, vendor),
                file);
        try (load) {
            awaitRounds(load);
            List<String> routes = load.routes();
            assertThat(routes).contains(transport).hasSize(2);
            assertThat(routes.contains("STAGED")).as("reads are staged").isEqualTo(vendor == Vendor.ASCEND);
            for (int cycle = 1; cycle <= CYCLES; cycle++) {
                List<Bundle> newer = install(vendor, "3.0." + cycle);
                assertServing(vendor, "3.0." + cycle);
                remove(serving, retired);
                awaitRounds(load);
                serving = install(vendor, "2.0." + cycle);
                assertServing(vendor, "3.0." + cycle);
                remove(cycle % 2 == 0 ? newer : newer.reversed(), retired);
                assertServing(vendor, "2.0." + cycle);
                awaitRounds(load);
            }
            assertThat(load.routes()).isEqualTo(routes);
            Await.collected(retired);
            System.out.printf(
                    "%s: %d upgrades and %d rollbacks in %d rounds by %s; %d class loaders collected%n",
                    vendor.kind(), CYCLES, CYCLES, load.rounds(), routes, retired.size());
        } finally {
            Files.delete(file);
        }
        assertThat(load.failures()).isEmpty();
    }

    private List<Bundle> install(Vendor vendor, String version) throws Exception {
        List<Bundle> bundles = new ArrayList<>();
        for (String name : vendor.bundles()) {
            bundles.add(stack.install(Jars.revision(name, version)));
        }
        return bundles;
    }

    private void remove(List<Bundle> bundles, List<WeakReference<ClassLoader>> retired) throws Exception {
        for (Bundle bundle : bundles) {
            retired.add(stack.uninstall(bundle));
        }
    }

    private void assertServing(Vendor vendor, String version) throws Exception {
        assertThat(details())
                .filteredOn(detail -> detail.contains(version + " is serving"))
                .as("%s", details())
                .hasSize(vendor.bundles().length);
    }

    private List<String> details() throws Exception {
        return stack.status().stream().map(Status::detail).toList();
    }

    private static void awaitRounds(StackLoad load) throws Exception {
        long target = load.rounds() + 2;
        Await.until(
                "the ranks go on",
                () -> load.rounds() >= target || !load.failures().isEmpty());
        assertThat(load.failures()).isEmpty();
    }

    private static List<Device> devices(Bundle application, Vendor vendor) throws Exception {
        Device first = Stack.device(application, vendor);
        return List.of(
                first,
                first.isHost()
                        ? first
                        : Stack.service(application, Device.class, "(device.id=" + vendor.kind() + ":1)"));
    }

    /** The pair closes with the application. */
    private static List<Communicator> form(Bundle application, Vendor vendor) throws Exception {
        Collectives collectives = Stack.service(application, Collectives.class);
        List<Device> devices = devices(application, vendor);
        String name = UUID.randomUUID().toString();
        var second = new FutureTask<>(() -> collectives.open(devices.getLast(), Membership.named(name, 1, 2)));
        Thread.ofPlatform().start(second);
        return List.of(collectives.open(devices.getFirst(), Membership.named(name, 0, 2)), second.get());
    }

    private static int sum(Communicator rank) {
        try (Tensor data = rank.device().allocate(DataType.INT8, 1 << 20)) {
            data.fill((byte) 1);
            rank.allReduce(data, ReduceOp.SUM);
            return data.toByteArray()[0];
        }
    }

    private static byte[] released(String name) throws Exception {
        return Files.readAllBytes(Jars.root().resolve("cnf/baseline/providers/dev.hotbay." + name + "-1.0.0.jar"));
    }
}
