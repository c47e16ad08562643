package dev.hotbay.itests.mixed;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The model of one allocation, or of a file: its bytes once all the work queued so far has run. */
final class Block {
    static final int UNKNOWN = -1;

    /** Where it is. On the host platform, device memory is pageable too. */
    enum Place {
        DEVICE,
        PINNED,
        PAGEABLE,
        FILE
    }

    final String name;
    final Place place;
    final int[] bytes;

    /** In the order in which they were made. */
    final List<Claim> claims = new ArrayList<>();

    /** Whether it may be given {@link Secrets}. */
    boolean secret;

    /** Whether what looks like a secret in it must be one. See {@link Platform#showsLeaks()}. */
    boolean showsLeaks = true;

    /** Whether a graph has used it, and so may copy it anywhere that was fit at the time. */
    boolean recorded;

    @Nullable
    Job last;

    Block(String name, Place place, int size, boolean secret) {
        this.name = name;
        this.place = place;
        this.secret = secret;
        bytes = new int[size];
        Arrays.fill(bytes, UNKNOWN);
    }

    Claim claimFor(Tenant tenant) {
        var claim = new Claim(this, tenant);
        claims.add(claim);
        return claim;
    }

    Cells cells(int offset, int length) {
        return new Cells(this, IntStream.range(offset, offset + length).toArray());
    }

    /** One scope's part in a block. Its holders are those that the program has, so queued work is not among them. */
    static final class Claim {
        final Block block;
        final Tenant tenant;
        int holders = 1;

        private Claim(Block block, Tenant tenant) {
            this.block = block;
            this.tenant = tenant;
        }

        Claim share() {
            holders++;
            return this;
        }

        void drop() {
            holders--;
        }
    }
}
