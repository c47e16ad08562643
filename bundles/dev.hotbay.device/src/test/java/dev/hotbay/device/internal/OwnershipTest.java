package dev.hotbay.device.internal;

import static dev.hotbay.device.internal.TestDevice.PATIENCE;
import static dev.hotbay.device.internal.TestDevice.bytes;
import static dev.hotbay.device.internal.TestDevice.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Completion;
import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceState;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Holding;
import dev.hotbay.device.Loan;
import dev.hotbay.device.Tensor;
import dev.hotbay.device.internal.TestDevice.Sort;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.driver.host.internal.HostDriver;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Who holds memory, who pays for it, and who may see it. */
class OwnershipTest {
    @Test
    void theChargeReturnsFromAClosedScopeWhoseHandleLeftAnotherHoldBehind() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                Scope tenant = test.scopes.named("tenant");
                Buffer kept = test.device.in(tenant).allocate(100)) {
            Scope request = test.scopes.named("request");
            Buffer retained = kept.retain(request);
            try (Loan _ = retained.borrow()) {
                retained.close();
                request.close();
                assertThat(List.of(tenant.usedBytes(), request.usedBytes())).containsExactly(100L, 0L);
            }
        }
    }

    @Test
    void theChargeReturnsToTheLatestScopeThatStillHoldsTheMemoryEvenPastItsQuota() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                Scope tenant = test.scopes.named("tenant");
                Scope session = test.scopes.named("session");
                Buffer kept = test.device.in(tenant).allocate(100)) {
            Buffer ofSession = kept.retain(session);
            try (Scope request = test.scopes.named("request")) {
                kept.retain(request);
                assertThat(List.of(tenant.usedBytes(), session.usedBytes(), request.usedBytes()))
                        .containsExactly(0L, 0L, 100L);
            }
            assertThat(session.usedBytes()).isEqualTo(100);
            tenant.setQuota(10);
            ofSession.close();
            assertThat(List.of(tenant.usedBytes(), session.usedBytes())).containsExactly(100L, 0L);

            session.setQuota(99);
            assertThatThrownBy(() -> kept.retain(session)).isInstanceOf(QuotaExceededException.class);
            assertThat(tenant.usedBytes()).isEqualTo(100);
        }
    }

    @Test
    void retainRacingWithCloseRefundsOnce() throws Exception {
        try (TestDevice test = new TestDevice(Sort.HOST);
                Scope tenant = test.scopes.named("tenant");
                var threads = Executors.newFixedThreadPool(2)) {
            Device device = test.device.in(tenant);
            for (int round = 0; round < 500; round++) {
                Buffer buffer = device.allocate(64);
                Scope session = test.scopes.named("session");
                CountDownLatch racing = new CountDownLatch(1);
                Runnable retain = () -> assertThatThrownBy(() -> {
                            while (true) {
                                racing.countDown();
                                buffer.retain(session).close();
                            }
                        })
                        .isInstanceOf(IllegalStateException.class);
                List<Future<?>> racers = List.of(threads.submit(retain), threads.submit(retain));
                racing.await();
                buffer.close();
                session.close();
                for (Future<?> racer : racers) {
                    racer.get();
                }
                assertThat(List.of(tenant.usedBytes(), session.usedBytes())).containsOnly(0L);
            }
        }
    }

    @Test
    void aDroppedLeaseIsListedAndReportedAndNeverReleased() {
        DeviceRuntime runtime = new DeviceRuntime();
        runtime.addDriver(new HostDriver(), "1.0.0");
        Devices devices = runtime.devicesFor(1, "forgetful");
        String log = logOf(written -> {
            try (Buffer buffer = devices.preferred().allocate(4096)) {
                buffer.lease().close();
                buffer.lease().share();
            }
            eventually(() -> {
                System.gc();
                return written.get().contains("dropped a lease");
            });
        });
        assertThat(log).contains("forgetful dropped a lease of 4096 bytes", "stays allocated");
        assertThat(devices.holdings())
                .containsExactly(new Holding("host:0", DeviceState.READY, "forgetful", "lease", 1, 4096));
        assertThat(devices.preferred().scope().usedBytes()).isEqualTo(4096);
        assertThat(logOf(_ -> runtime.close())).contains("leases or loans on 4096 bytes");
    }

    @Test
    void aReportCountsViewsOnceAndNamesThem() {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            Buffer model = test.runtime.devicesFor(2, "app").preferred().allocate(1000);
            Tensor weight = model.tensor(DataType.UINT8, 600);
            weight.setLabel("conv.weight");
            assertThat(logOf(_ -> test.runtime.bundleStopped(2)))
                    .contains("2 resources of 1000 bytes", "tensor conv.weight of 600 bytes");
            assertThat(model.isOpen() || weight.isOpen()).isFalse();
        }
    }

    @Test
    void aLoanOutlivesItsBufferAndItsScope() {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            Scope tenant = test.scopes.named("tenant");
            Buffer buffer = test.device.in(tenant).upload(MemorySegment.ofArray(new int[] {7, 8}));
            Loan loan = buffer.asReadOnly().borrow();
            ByteBuffer bytes = loan.byteBuffer();
            tenant.close();
            test.device.cache().emptyCache();

            assertThat(bytes.isDirect() && bytes.isReadOnly()).isTrue();
            assertThat(bytes.getInt(4)).isEqualTo(8);
            assertThat(test.devices.holdings()).extracting(Holding::what).containsExactly("loan");
            loan.close();
            assertThatThrownBy(() -> bytes.getInt(4)).isInstanceOf(IllegalStateException.class);
            assertThat(tenant.usedBytes()).isZero();
        }
    }

    @Test
    void aNonOwningTensorIsClosedOnlyWithItsOwner() {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            Tensor lender = test.device.allocate(DataType.INT32, 1);
            Tensor nonOwning = lender.asNonOwning();
            nonOwning.close();
            nonOwning.write(new int[] {3});
            assertThat(lender.toIntArray()).containsExactly(3);
            lender.close();
            assertThatThrownBy(nonOwning::toIntArray).hasMessageContaining("closed");
        }
    }

    @Test
    void aCallbackHasASegmentOfWhatItNamedUntilItReturnsAndMayShareThatRight() {
        try (TestDevice test = new TestDevice(Sort.HOST);
                DeviceStream stream = test.device.newStream()) {
            List<MemorySegment> segments = new CopyOnWriteArrayList<>();
            Buffer buffer = test.device.allocateZeroed(8);
            Completion end = stream.enqueueHost(List.of(buffer), () -> {
                segments.add(buffer.segment());
                buffer.close();
                segments.getFirst().fill((byte) 4);
                CompletableFuture.runAsync(test.device.asPartOfCurrentWork(() -> segments.add(buffer.segment())))
                        .join();
                assertThat(segments.getLast().toArray(ValueLayout.JAVA_BYTE)).isEqualTo(bytes(8, 4));
            });
            end.await(PATIENCE);
            assertThat(segments).hasSize(2).noneMatch(segment -> segment.scope().isAlive());
        }
    }

    @Test
    void aSegmentThatOutlivesItsReclaimedBufferIsDead() {
        try (TestDevice test = new TestDevice(Sort.HOST)) {
            MemorySegment slice = test.device.allocateZeroed(8).segment().asSlice(4);
            eventually(() -> {
                System.gc();
                return test.scopes.own().usedBytes() == 0;
            });
            assertThatThrownBy(() -> slice.get(ValueLayout.JAVA_BYTE, 0)).isInstanceOf(IllegalStateException.class);
        }
    }

    @ParameterizedTest
    @EnumSource
    void anIsolatedScopeNeitherGetsNorLeavesBytes(Sort sort) {
        try (TestDevice test = new TestDevice(sort);
                Scope tenant = test.scopes.isolated("tenant")) {
            Device isolated = test.device.in(tenant);
            for (Function<Device, Buffer> take : List.<Function<Device, Buffer>>of(
                    device -> device.allocate(5000), device -> device.allocatePinned(5000))) {
                long address;
                try (Buffer others = take.apply(test.device)) {
                    address = others.address();
                    others.fill((byte) 1);
                }
                try (Buffer own = take.apply(isolated)) {
                    assertThat(own.address()).isEqualTo(address);
                    assertThat(own.toByteArray()).containsOnly(0);
                    own.write(bytes(5000, 2));
                }
                try (Buffer next = take.apply(test.device)) {
                    assertThat(next.address()).isEqualTo(address);
                    assertThat(next.toByteArray()).containsOnly(0);
                }
            }
            // Without the pool, applications get the very chunks that blocking copies pass through.
            test.poolControls.close();
            isolated.upload(MemorySegment.ofArray(bytes(5000, 3))).close();
            try (Buffer chunk = test.device.allocatePinned(5000)) {
                assertThat(chunk.toByteArray()).doesNotContain(3);
            }
            assertThat(test.scopes.named("tenant").isIsolated()).isTrue();
            test.scopes.named("open");
            assertThatThrownBy(() -> test.scopes.isolated("open")).hasMessageContaining("not isolated");
        }
    }

    @Test
    void anIsolatedScopesBytesDoNotStayInACopysHostTemporary() throws Throwable {
        Linker linker = Linker.nativeLinker();
        MethodHandle malloc = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("malloc"),
                FunctionDescriptor.of(ValueLayout.ADDRESS, ValueLayout.JAVA_LONG));
        MethodHandle free = linker.downcallHandle(
                linker.defaultLookup().findOrThrow("free"), FunctionDescriptor.ofVoid(ValueLayout.ADDRESS));
        try (TestDevice test = new TestDevice(Sort.HOST);
                Buffer square = test.device.in(test.scopes.isolated("tenant")).allocate(900);
                Tensor transposed =
                        square.tensor(0, Layout.strided(DataType.UINT8, new long[] {30, 30}, new long[] {1, 30}))) {
            square.fill((byte) 7);
            for (int round = 0; round < 10; round++) {
                transposed.copyTo(square);
                // The C library gives a thread the chunk of this size that it freed last.
                MemorySegment chunk = (MemorySegment) malloc.invokeExact(900L);
                byte[] left = chunk.reinterpret(900).asSlice(100, 64).toArray(ValueLayout.JAVA_BYTE);
                free.invokeExact(chunk);
                assertThat(left).isNotEqualTo(bytes(64, 7));
            }
        }
    }

    @Test
    void anIsolatedScopesBytesAreClearedBeforeTheDriverGetsThemBack() {
        MemorySegment segment;
        try (TestDevice test = new TestDevice(Sort.GPU);
                Scope tenant = test.scopes.isolated("tenant");
                Buffer secret = test.device.in(tenant).upload(MemorySegment.ofArray(bytes(64, 9)))) {
            segment = test.gpu().gpu.memory.get(secret.address());
        }
        assertThat(segment.asSlice(0, 64).toArray(ValueLayout.JAVA_BYTE)).containsOnly(0);
    }

    private static String logOf(Consumer<Supplier<String>> action) {
        PrintStream before = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true));
        try {
            action.accept(log::toString);
        } finally {
            System.setErr(before);
        }
        return log.toString();
    }
}
