package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.core.Completion;
import dev.hotbay.core.DriverGoneException;
import dev.hotbay.core.HotbayException;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Loan;
import dev.hotbay.device.MemoryKind;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Abi;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.pinned.PinnedPool;
import dev.hotbay.storage.Route;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.io.ByteArrayInputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.Test;
import org.osgi.framework.Bundle;
import org.osgi.framework.FrameworkUtil;

/** Drivers, providers and the pool come and go in a running framework, and what is held stays valid. */
public class LeavingTest extends InFramework {
    private static final int[] DATA = {1, 2, 3, 4};
    private static final int DELETER_OFFSET = 16;

    @Test
    public void aDriverThatLeavesFinishesQueuedWorkAndRefusesMore() throws Exception {
        for (Vendor vendor : List.of(Vendor.HOST, Vendor.CUDA)) {
            stack.install("device", "pinned");
            Bundle driver = stack.installDriver(vendor);
            Bundle application = stack.application("server");
            Device device = Stack.pool(application, vendor).device();
            DeviceStream stream = device.newStream();
            Buffer memory = device.upload(MemorySegment.ofArray(DATA));
            Buffer pinned = device.allocatePinned(memory.byteSize());
            var gate = new CompletableFuture<Void>();
            stream.enqueueHost(List.of(), gate::join);
            Completion copied = stream.copy(memory, pinned);

            var leaving = new FutureTask<>(() -> stack.uninstall(driver));
            Thread.ofPlatform().start(leaving);
            Await.until("the device refuses work", () -> device.state() == DeviceState.GONE);
            assertThatThrownBy(() -> device.allocate(1))
                    .isInstanceOf(DriverGoneException.class)
                    .hasMessageContaining(vendor.kind() + " driver has stopped");
            gate.complete(null);
            copied.await(Await.LIMIT);
            Await.collected(List.of(leaving.get()));

            assertThat(stack.references(Device.class)).isEmpty();
            assertThat(stack.references(PinnedPool.class)).isEmpty();
            assertThat(pinned.toIntArray()).isEqualTo(DATA);
            assertThat(Stack.service(application, Devices.class).holdings())
                    .anyMatch(held ->
                            held.state() == DeviceState.GONE && held.scope().equals("server"));
            stream.close();
            memory.close();
            pinned.close();
            Await.until("the memory is freed without its driver", () -> device.outstandingBytes() == 0);

            stack.installDriver(vendor);
            roundTrip(Stack.device(application, vendor), 4096);
            stack.uninstallAll();
        }
    }

    @Test
    public void twentyUpdatesInPlaceEachLoadTheLibraryAgain() throws Exception {
        stack.install("device");
        Bundle driver = stack.installDriver(Vendor.CUDA);
        Bundle application = stack.application("server");
        for (int i = 1; i <= 20; i++) {
            Device before = Stack.device(application, Vendor.CUDA);
            driver.update(new ByteArrayInputStream(Jars.revision("driver.cuda", "1.1." + i)));
            assertThat(before.state()).isEqualTo(DeviceState.GONE);
            roundTrip(Stack.device(application, Vendor.CUDA), 4096);
        }
    }

    @Test
    public void aVendorsLibraryStaysMappedAfterItsDriverStops() throws Exception {
        stack.install("device");
        Bundle driver = stack.installDriver(Vendor.CUDA);
        Device device = Stack.device(stack.application("server"), Vendor.CUDA);
        Buffer live = device.allocate(1 << 20);
        Await.collected(List.of(stack.uninstall(driver)));
        assertThatThrownBy(device::newStream).isInstanceOf(DriverGoneException.class);
        live.close();
        Await.until("the buffer is freed", () -> device.outstandingBytes() == 0);
        assertThat(Files.readString(Path.of("/proc/self/maps"))).contains("libcuda.so");
    }

    @Test
    public void whatIsHeldCanBeUsedAndReportedAfterTheCoreIsUninstalled() throws Exception {
        stack.install("device", "driver.host");
        Device device = Stack.device(stack.application("server"), Vendor.HOST);
        try (Buffer held = device.allocate(Integer.BYTES)) {
            stack.uninstall(FrameworkUtil.getBundle(held.getClass()));
            assertThat(device.scope()).hasToString("server");
            try (Loan _ = held.borrow()) {
                assertThat(held.isOpen()).isTrue();
            }
        }
    }

    @Test
    public void aDeleterRunsOnceAfterEveryBundleBehindItHasGone() throws Throwable {
        stack.install("device", "driver.host");
        var releases = new AtomicInteger();
        try (Arena arena = Arena.ofShared()) {
            long struct = export(arena.allocateFrom(ValueLayout.JAVA_INT, DATA), releases);
            stack.uninstallAll();
            System.gc();
            assertThat(releases).hasValue(0);
            MemorySegment deleter = MemorySegment.ofAddress(struct)
                    .reinterpret(DELETER_OFFSET + 8)
                    .get(ValueLayout.ADDRESS, DELETER_OFFSET);
            Linker.nativeLinker()
                    .downcallHandle(deleter, FunctionDescriptor.ofVoid(ValueLayout.JAVA_LONG))
                    .invoke(struct);
            Await.until("the memory is released", () -> releases.get() > 0);
            System.gc();
            assertThat(releases).hasValue(1);
        }
    }

    private long export(MemorySegment memory, AtomicInteger releases) throws Exception {
        Device device = Stack.device(stack.application("exporter"), Vendor.HOST);
        try (Buffer buffer = device.wrapUnchecked(
                        memory.address(), memory.byteSize(), MemoryKind.HOST, releases::incrementAndGet);
                Tensor tensor = buffer.tensor(DataType.INT32, DATA.length)) {
            return tensor.toDlpack(Abi.VERSIONED).detach();
        }
    }

    @Test
    public void thePoolLeavesAndReturnsWhileItsBlocksAreHeld() throws Exception {
        stack.install("device");
        stack.installDriver(Vendor.CUDA);
        Bundle pinned = stack.install("pinned");
        Bundle application = stack.application("server");
        PinnedPool pool = Stack.pool(application, Vendor.CUDA);
        Device device = Stack.device(application, Vendor.CUDA);
        try (Buffer block = pool.acquire(16)) {
            block.write(DATA);
            stack.uninstall(pinned);
            assertThat(stack.references(PinnedPool.class)).isEmpty();
            assertThatThrownBy(() -> pool.acquire(16)).isInstanceOf(DriverGoneException.class);
            assertThat(block.toIntArray()).isEqualTo(DATA);
        }
        Await.until("the block is freed", () -> device.outstandingBytes() == 0);
        roundTrip(device, 4096);
        stack.install("pinned");
        Stack.pool(application, Vendor.CUDA).acquire(16).close();
    }

    @Test
    public void aCollectiveProviderLeavesAndReturns() throws Exception {
        stack.install("device", "driver.host", "collective");
        Bundle application = stack.application("trainer");
        Device device = Stack.device(application, Vendor.HOST);
        Collectives collectives = Stack.service(application, Collectives.class);
        for (int visit = 0; visit < 2; visit++) {
            Bundle provider = stack.install("collective.shm");
            Membership alone =
                    Membership.named(UUID.randomUUID().toString(), 0, 1).withTransport("shm");
            try (Communicator world = collectives.open(device, alone)) {
                world.barrier();
                stack.uninstall(provider);
                assertThatThrownBy(world::barrier).isInstanceOf(HotbayException.class);
            }
            assertThatThrownBy(() -> collectives.open(device, alone))
                    .isInstanceOf(HotbayException.class)
                    .hasMessageContaining("shm");
        }
    }

    @Test
    public void anOpenFileIsStillReadWhenItsStorageProviderLeaves() throws Exception {
        stack.install("device", "pinned", "storage");
        stack.installDriver(Vendor.CUDA);
        Bundle provider = stack.install("storage.cufile");
        Bundle application = stack.application("loader");
        Device device = Stack.device(application, Vendor.CUDA);
        byte[] data = new byte[1 << 20];
        new Random(1).nextBytes(data);
        Path path =
                Files.write(Files.createTempFile(Jars.root().resolve("itests/osgi/target"), "weights", ".bin"), data);
        try (StorageFile file =
                        Stack.service(application, Storage.class).open(path, Storage.Mode.READ, device.scope());
                Buffer target = device.allocate(data.length)) {
            Submission before = file.read(0, target);
            before.await(Await.LIMIT);
            assertThat(before.route().kind()).isNotEqualTo(Route.Kind.STAGED);
            target.fill((byte) 0);
            stack.uninstall(provider);
            Submission after = file.read(0, target);
            after.await(Await.LIMIT);
            assertThat(after.route().kind()).isEqualTo(Route.Kind.STAGED);
            assertThat(Arrays.mismatch(data, target.toByteArray())).isEqualTo(-1);
        } finally {
            Files.delete(path);
        }
    }
}
