package dev.hotbay.shared.kernel;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The containers that a module comes in. {@code cuModuleLoadData} and {@code hipModuleLoadData} take no length, and read
 * wherever an image's headers point, so each of those is checked here first. The code inside is the vendor's to check.
 */
public enum ImageFormat {
    /** A cubin, or an AMD code object. */
    ELF("an ELF file", 0x7f, 'E', 'L', 'F') {
        private static final int HEADER_BYTES = 64;
        private static final int SECTION_BYTES = 64;
        private static final int SEGMENT_BYTES = 56;
        private static final int STRING_TABLE = 3;
        private static final int NO_BITS = 8;
        private static final int FIRST_PROCESSOR_TYPE = 0x7000_0000;

        @Override
        void checkLayout(ByteBuffer image) {
            ByteBuffer header = part(image, 0, HEADER_BYTES, "its header");
            require(header.get(4) == 2 && header.get(5) == 1, "it is not 64-bit and little-endian");
            int segments = Short.toUnsignedInt(header.getShort(56));
            int sections = Short.toUnsignedInt(header.getShort(60));
            require(segments == 0 || header.getShort(54) == SEGMENT_BYTES, "its segments have the wrong size");
            require(header.getShort(58) == SECTION_BYTES, "its sections have the wrong size");
            int names = Short.toUnsignedInt(header.getShort(62));
            require(names < sections, "it has no section of names");

            ByteBuffer table =
                    part(image, header.getLong(32), (long) segments * SEGMENT_BYTES, "its table of segments");
            for (int at = 0; at < table.limit(); at += SEGMENT_BYTES) {
                part(image, table.getLong(at + 8), table.getLong(at + 32), "a segment");
            }
            table = part(image, header.getLong(40), (long) sections * SECTION_BYTES, "its table of sections");
            long nameBytes = table.getLong(names * SECTION_BYTES + 32);
            require(table.getInt(names * SECTION_BYTES + 4) == STRING_TABLE, "its section of names holds none");
            for (int at = 0; at < table.limit(); at += SECTION_BYTES) {
                int type = table.getInt(at + 4);
                // NVIDIA's own types for shared, local and global variables have a size and no bytes, like NO_BITS.
                boolean mayBeEmpty = type >= FIRST_PROCESSOR_TYPE && (table.getLong(at + 8) & 1) != 0;
                part(
                        image,
                        table.getLong(at + 24),
                        type == NO_BITS || mayBeEmpty ? 0 : table.getLong(at + 32),
                        "a section");
                require(Integer.toUnsignedLong(table.getInt(at)) < nameBytes, "a section has no name");
                require(Integer.toUnsignedLong(table.getInt(at + 40)) < sections, "a section links to none");
            }
        }
    },

    /** What {@code nvcc -fatbin} writes: entries of PTX and of cubins, each perhaps compressed. */
    FATBIN("a fatbin", 0x50, 0xed, 0x55, 0xba) {
        private static final int HEADER_BYTES = 16;
        private static final int ENTRY_BYTES = 64;
        private static final int FLAGS = 40;
        // One bit for each of the methods that the toolkits have used.
        private static final long COMPRESSED = 0xf000;

        @Override
        void checkLayout(ByteBuffer image) {
            ByteBuffer header = part(image, 0, HEADER_BYTES, "its header");
            require(header.getShort(6) >= HEADER_BYTES, "its header is too short");
            ByteBuffer entries = part(image, header.getShort(6), header.getLong(8), "its content");
            require(entries.limit() > 0, "it is empty");
            for (int at = 0; at < entries.limit(); ) {
                ByteBuffer entry = part(entries, at, ENTRY_BYTES, "an entry's header");
                int headerBytes = entry.getInt(4);
                require(headerBytes >= ENTRY_BYTES, "an entry's header is too short");
                ByteBuffer content = part(entries, (long) at + headerBytes, entry.getLong(8), "an entry");
                if ((entry.getLong(FLAGS) & COMPRESSED) != 0) {
                    part(content, 0, entry.getInt(16), "a compressed entry");
                } else if (ELF.starts(content)) {
                    ELF.checkLayout(content);
                }
                at += headerBytes + content.limit();
            }
        }
    },

    /** What {@code hipcc --genco} writes: a code object for each processor. */
    OFFLOAD_BUNDLE("an offload bundle", "__CLANG_OFFLOAD_BUNDLE__".chars().toArray()) {
        private static final int COUNT = 24;
        private static final int ENTRY_BYTES = 24;

        @Override
        void checkLayout(ByteBuffer image) {
            long count = part(image, COUNT, Long.BYTES, "its header").getLong(0);
            require(count > 0, "it is empty");
            long at = COUNT + Long.BYTES;
            for (long i = 0; i < count; i++) {
                ByteBuffer entry = part(image, at, ENTRY_BYTES, "an entry's header");
                ByteBuffer target = part(image, at + ENTRY_BYTES, entry.getLong(16), "an entry's target");
                ByteBuffer content = part(image, entry.getLong(0), entry.getLong(8), "an entry");
                if (ELF.starts(content)) {
                    ELF.checkLayout(content);
                } else {
                    require(content.limit() == 0 || text(target).contains("spirv"), "an entry is no code object");
                }
                at += ENTRY_BYTES + target.limit();
            }
        }
    },

    /** The same with {@code --offload-compress}. Its first version does not say how long it is. */
    COMPRESSED_BUNDLE("a compressed offload bundle", 'C', 'C', 'O', 'B') {
        @Override
        void checkLayout(ByteBuffer image) {
            ByteBuffer header = part(image, 0, 32, "its header");
            short version = header.getShort(4);
            require(version == 2 || version == 3, "its version is " + version + ", not 2 or 3");
            long bytes = version == 2 ? header.getInt(8) : header.getLong(8);
            require(bytes >= header.limit(), "it is shorter than its header");
            part(image, 0, bytes, "its content");
        }
    },

    /** NVIDIA's assembly language, which is read up to the zero byte that the loader adds. */
    PTX("PTX") {
        @Override
        boolean starts(ByteBuffer image) {
            // Anything else could be the magic number of a container that holds pointers.
            return image.limit() > 0 && "./ \t\r\n".indexOf(image.get(0)) >= 0;
        }

        @Override
        void checkLayout(ByteBuffer image) {
            String text = text(image);
            int end = text.indexOf('\0');
            require(end < 0 || text.substring(end).chars().allMatch(c -> c == 0), "it has a zero byte inside");
            require(text.contains(".version"), "it has no .version");
        }
    };

    private final String description;
    private final String magic;

    ImageFormat(String description, int... magic) {
        this.description = description;
        this.magic = new String(magic, 0, magic.length);
    }

    /**
     * Checks that an image is a whole one, of one of some formats.
     *
     * @throws IllegalArgumentException if it is not
     */
    public static void check(byte[] image, List<ImageFormat> formats) {
        ByteBuffer bytes = ByteBuffer.wrap(image).order(ByteOrder.LITTLE_ENDIAN);
        String subject = "Cannot load a module from these " + image.length + " bytes";
        ImageFormat format = formats.stream()
                .filter(candidate -> candidate.starts(bytes))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(subject + ", which are not "
                        + formats.stream().map(each -> each.description).collect(Collectors.joining(" or "))
                        + ". Give what the vendor's compiler wrote, or give source to compile."));
        try {
            format.checkLayout(bytes);
        } catch (IllegalArgumentException flaw) {
            throw new IllegalArgumentException(
                    subject + ": they begin as " + format.description + ", but " + flaw.getMessage()
                            + ". Check that the whole file was read, or build it again.",
                    flaw);
        }
    }

    abstract void checkLayout(ByteBuffer image);

    boolean starts(ByteBuffer image) {
        return image.limit() >= magic.length()
                && text(image.slice(0, magic.length())).equals(magic);
    }

    static ByteBuffer part(ByteBuffer whole, long offset, long bytes, String what) {
        require(offset >= 0 && bytes >= 0 && offset <= whole.limit() - bytes, what + " reaches past the end");
        return whole.slice((int) offset, (int) bytes).order(ByteOrder.LITTLE_ENDIAN);
    }

    static String text(ByteBuffer bytes) {
        return StandardCharsets.ISO_8859_1.decode(bytes.duplicate()).toString();
    }

    static void require(boolean holds, String flaw) {
        if (!holds) {
            throw new IllegalArgumentException(flaw);
        }
    }
}
