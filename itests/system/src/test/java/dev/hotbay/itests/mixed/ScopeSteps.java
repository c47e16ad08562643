package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.QuotaExceededException;
import dev.hotbay.device.Buffer;
import java.util.List;
import java.util.function.Supplier;

/** Moves memory between tenants, limits them and closes them. */
final class ScopeSteps {
    private final World world;

    ScopeSteps(World world) {
        this.world = world;
    }

    List<Step> steps() {
        return List.of(
                Step.prompt("retain", 5, this::retain),
                Step.prompt("set a quota", 2, this::setQuota),
                Step.prompt("close a scope", 1, this::closeScope),
                Step.waiting("check everything", 2, this::checkEverything));
    }

    static boolean checkRefused(World world, Supplier<Buffer> call) {
        try {
            call.get().close();
        } catch (QuotaExceededException e) {
            world.note("(past the quota)");
            world.count("quota refused");
            return true;
        }
        throw new AssertionError("A scope was let past its quota.");
    }

    private boolean retain() {
        if (world.handles.isEmpty()) {
            return false;
        }
        Handle handle = world.pick(world.handles);
        Block block = handle.block();
        Tenant tenant = world.pick(world.tenants);
        world.note(handle, "for", tenant);
        if (!Ledger.wasClaimedBy(block, tenant) && world.ledger.surelyExceeds(tenant, block.bytes.length)) {
            return checkRefused(world, () -> handle.buffer().retain(tenant.scope));
        }
        if (!world.ledger.surelyFits(tenant, block.bytes.length)) {
            return false;
        }
        Buffer retained = handle.buffer().retain(tenant.scope);
        world.handles.add(new Handle(retained, block.claimFor(tenant), handle.offset(), handle.length()));
        block.secret |= world.hasSecrets(tenant) && !block.recorded;
        return true;
    }

    private boolean setQuota() {
        Tenant tenant = world.pick(world.tenants);
        tenant.quota = tenant.quota != Long.MAX_VALUE
                ? Long.MAX_VALUE
                : world.ledger.atLeast(tenant) + world.pick(List.of(0, 255, 256, 4096, 50_000));
        world.note(tenant, tenant.quota);
        tenant.scope.setQuota(tenant.quota);
        return true;
    }

    private boolean closeScope() {
        Tenant tenant = world.pick(world.tenants);
        world.note(tenant);
        tenant.scope.close();
        tenant.open = false;
        world.tenants.remove(tenant);
        world.lanes.removeIf(lane -> lane.tenant == tenant);
        for (Handle handle : List.copyOf(world.handles)) {
            assertThat(handle.buffer().isOpen()).as("%s is open", handle).isEqualTo(handle.claim().tenant.open);
            if (handle.claim().tenant == tenant) {
                handle.claim().drop();
                world.handles.remove(handle);
            }
        }
        List.copyOf(world.holders).stream()
                .filter(holder -> holder.owner() == tenant)
                .forEach(holder -> holder.forget(world));
        world.openTenant(world.oneIn(2));
        return true;
    }

    private boolean checkEverything() {
        world.checkEverything();
        return true;
    }
}
