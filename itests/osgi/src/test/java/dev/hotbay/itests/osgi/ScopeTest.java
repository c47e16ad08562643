package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.Scope;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.Test;
import org.osgi.framework.Bundle;

/** What an application holds goes with it, unless it has put it into a named scope. */
public class ScopeTest extends InFramework {
    private static final int[] WEIGHTS = {5, 6, 7, 8};

    @Test
    public void whatAStoppedBundleLeftOpenIsClosedAndReportedUnderItsName() throws Exception {
        stack.install("device", "pinned", "driver.host");
        Bundle careless = stack.application("careless.application");
        Device device = Stack.device(careless, Vendor.HOST);
        Buffer memory = device.allocate(4096);
        Buffer pinned = Stack.pool(careless, Vendor.HOST).acquire(4096);
        DeviceStream stream = device.newStream();
        try (var log = new Log()) {
            careless.stop();
            log.awaitLine("WARN", "careless.application");
        }
        assertThat(List.of(memory.isOpen(), pinned.isOpen(), device.scope().isOpen()))
                .containsOnly(false);
        assertThatThrownBy(stream::beginCapture).isInstanceOf(IllegalStateException.class);
        Await.until("nothing holds the context", () -> device.contextReferences() == 0);
    }

    @Test
    public void aDroppedBufferIsReportedWithItsSizeAndWhereItWasMade() throws Exception {
        stack.install("device", "driver.host");
        stack.configure("device", Map.of("trace_allocations", "true"));
        Device device = Stack.device(stack.application("forgetful.application"), Vendor.HOST);
        try (var log = new Log()) {
            // The setting arrives on another thread.
            Await.until("a report says where", () -> {
                device.allocate(12_345);
                System.gc();
                return log.hasLine("at ", "ScopeTest");
            });
            log.awaitLine("WARN", "forgetful.application dropped", "12345 bytes");
        } finally {
            stack.configure("device", Map.of());
        }
    }

    @Test
    public void givingBackTheServiceClosesNothing() throws Exception {
        stack.install("device", "driver.host");
        Bundle application = stack.application("server");
        try (Buffer memory = Stack.device(application, Vendor.HOST).upload(MemorySegment.ofArray(WEIGHTS))) {
            Stream.of(application.getServicesInUse()).forEach(application.getBundleContext()::ungetService);
            assertThat(memory.toIntArray()).isEqualTo(WEIGHTS);
        }
    }

    @Test
    public void aModelInANamedScopeIsThereForTheNextRevision() throws Exception {
        stack.install("device");
        stack.installDriver(Vendor.CUDA);
        Bundle first = stack.application("ranker");
        long address = loadModel(first);
        Await.collected(List.of(stack.uninstall(first)));

        Scope models = Stack.service(stack.application("ranker"), Scopes.class).named("models");
        Buffer model = models.kept("weights", Buffer.class).orElseThrow();
        assertThat(model.address()).isEqualTo(address);
        assertThat(model.toIntArray()).isEqualTo(WEIGHTS);
        assertThat(models.usedBytes()).isEqualTo(model.byteSize());
        models.close();
        assertThat(model.isOpen()).isFalse();
    }

    private static long loadModel(Bundle application) throws Exception {
        Scope models = Stack.service(application, Scopes.class).named("models");
        try (Buffer loaded = Stack.device(application, Vendor.CUDA).upload(MemorySegment.ofArray(WEIGHTS))) {
            models.keep("weights", loaded.retain(models));
            return loaded.address();
        }
    }

    @Test
    public void twoBundlesShareADriverAndOneMayStop() throws Exception {
        stack.install("device", "pinned");
        stack.installDriver(Vendor.CUDA);
        Bundle leaving = stack.application("leaving");
        Device staying = Stack.device(stack.application("staying"), Vendor.CUDA);
        try (Buffer memory = staying.upload(MemorySegment.ofArray(WEIGHTS))) {
            roundTrip(Stack.device(leaving, Vendor.CUDA), 4096);
            stack.uninstall(leaving);
            roundTrip(staying, 4096);
            assertThat(memory.toIntArray()).isEqualTo(WEIGHTS);
        }
    }
}
