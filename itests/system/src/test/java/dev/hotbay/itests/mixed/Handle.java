package dev.hotbay.itests.mixed;

import dev.hotbay.device.Buffer;

/** An open buffer, which views a range of a block. */
record Handle(Buffer buffer, Block.Claim claim, int offset, int length) {
    Block block() {
        return claim.block;
    }

    /** Staging is cleared for an isolated scope's handles. What another scope was given to share is its own affair. */
    boolean mayBeStaged() {
        return !block().secret || claim.tenant.scope.isIsolated();
    }

    Cells cells() {
        return block().cells(offset, length);
    }

    @Override
    public String toString() {
        return "%s[%d+%d] of %s".formatted(block().name, offset, length, claim.tenant);
    }
}
