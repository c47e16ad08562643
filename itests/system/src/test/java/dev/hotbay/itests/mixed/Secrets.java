package dev.hotbay.itests.mixed;

import java.util.Random;

/** Isolated scopes write bytes from a range of their own, which shows them up wherever they leak to. */
final class Secrets {
    private static final int FIRST = 0x10;
    private static final int COUNT = 8;

    /** Too many in a row to be in new memory by chance. */
    private static final int TELLING = 16;

    private Secrets() {}

    static byte byteFor(Block block, Random random) {
        return (byte) (block.secret ? FIRST + random.nextInt(COUNT) : random.nextInt(0x20, 0x80));
    }

    static byte[] bytesFor(Block block, int length, Random random) {
        byte[] bytes = new byte[length];
        for (int index = 0; index < length; index++) {
            bytes[index] = byteFor(block, random);
        }
        return bytes;
    }

    /** Whether a program that keeps its secrets would copy one block to the other. */
    static boolean mayFlow(Block source, Block target) {
        return target.secret || !source.secret;
    }

    static void checkAbsent(Object where, byte[] bytes) {
        int run = 0;
        for (int index = 0; index < bytes.length; index++) {
            run = bytes[index] >= FIRST && bytes[index] < FIRST + COUNT ? run + 1 : 0;
            if (run == TELLING) {
                throw new AssertionError("An isolated scope's bytes are in " + where + ", at " + index + ".");
            }
        }
    }
}
