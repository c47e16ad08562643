package dev.hotbay.itests.mixed;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The model of what each tenant is charged. While work is queued it knows bounds, and afterwards the figures. */
final class Ledger {
    private final List<Tenant> tenants = new ArrayList<>();

    /** Those that are held, and those that queued work may still hold. */
    private final List<Block> blocks = new ArrayList<>();

    void add(Tenant tenant) {
        tenants.add(tenant);
    }

    void add(Block block) {
        blocks.add(block);
    }

    long atLeast(Tenant tenant) {
        return sum(block -> block.claims.size() == 1 && isHeld(block) && wasClaimedBy(block, tenant));
    }

    long atMost(Tenant tenant) {
        return sum(block -> wasClaimedBy(block, tenant));
    }

    boolean surelyFits(Tenant tenant, long bytes) {
        return atMost(tenant) + bytes <= tenant.quota;
    }

    boolean surelyExceeds(Tenant tenant, long bytes) {
        return atLeast(tenant) + bytes > tenant.quota;
    }

    void checkBounds() {
        tenants.forEach(tenant -> check(tenant, atLeast(tenant), atMost(tenant)));
    }

    /** Where only closed scopes hold a block, the last to be charged goes on paying, and timing decides which. */
    void checkExactly() {
        for (Tenant tenant : tenants) {
            long owed = sum(block -> payer(block) == tenant);
            check(tenant, owed, owed + sum(b -> isHeld(b) && payer(b) == null && wasClaimedBy(b, tenant)));
        }
        assertThat(total()).as("all charges").isEqualTo(sum(Ledger::isHeld));
    }

    void checkEmpty() {
        tenants.forEach(tenant -> check(tenant, 0, 0));
    }

    void forgetReleased() {
        blocks.removeIf(block -> !isHeld(block));
    }

    static boolean wasClaimedBy(Block block, Tenant tenant) {
        return block.claims.stream().anyMatch(claim -> claim.tenant == tenant);
    }

    private static @Nullable Tenant payer(Block block) {
        return block.claims.reversed().stream()
                .filter(claim -> claim.holders > 0 && claim.tenant.open)
                .map(claim -> claim.tenant)
                .findFirst()
                .orElse(null);
    }

    private static boolean isHeld(Block block) {
        return block.claims.stream().anyMatch(claim -> claim.holders > 0);
    }

    private static void check(Tenant tenant, long least, long most) {
        assertThat(tenant.scope.usedBytes()).as("charge of %s", tenant).isBetween(least, most);
    }

    private long total() {
        return tenants.stream().mapToLong(tenant -> tenant.scope.usedBytes()).sum();
    }

    private long sum(Predicate<Block> which) {
        return blocks.stream()
                .filter(which)
                .mapToLong(block -> block.bytes.length)
                .sum();
    }
}
