package dev.hotbay.engine.onnx.internal.format;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.model.ModelException;
import dev.hotbay.shared.onnx.ElementTypes;
import dev.hotbay.shared.text.Text;
import java.lang.foreign.MemorySegment;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * What a {@code TensorProto} says of itself.
 *
 * @param layout absent for a type that Hotbay lacks
 * @param locations the files that it names for its data; a well-formed tensor has one at most
 */
record StoredTensor(String name, Optional<Layout> layout, List<String> locations) {
    private static final int DIMS = 1;
    private static final int DATA_TYPE = 2;
    private static final int NAME = 8;
    private static final int EXTERNAL_DATA = 13;

    /** With this in place of a file, ONNX Runtime takes the offset for an address in the process. */
    private static final String IN_MEMORY = "_ORT_MEM_ADDR_";

    static StoredTensor read(MemorySegment message) {
        String name = "";
        int type = 0;
        List<Long> shape = new ArrayList<>();
        List<String> locations = new ArrayList<>();
        for (Fields fields = new Fields(message); fields.next(); ) {
            switch (fields.number()) {
                case DIMS ->
                    fields.integers(size -> {
                        if (shape.size() == Layout.MAX_RANK) {
                            throw Fields.malformed("a weight has more than " + Layout.MAX_RANK + " axes");
                        }
                        shape.add(size);
                    });
                case DATA_TYPE -> type = (int) fields.integer();
                case NAME -> name = fields.text();
                case EXTERNAL_DATA -> location(fields.content()).ifPresent(locations::add);
                default -> {}
            }
        }
        return new StoredTensor(name, ElementTypes.type(type).map(known -> layout(known, shape)), locations);
    }

    /** Its files, relative to the model's folder. */
    List<Path> files() {
        return locations.stream().map(this::withinFolder).toList();
    }

    private Path withinFolder(String location) {
        try {
            Path path = Path.of(location).normalize();
            if (!path.isAbsolute()
                    && !path.startsWith("..")
                    && !path.toString().isEmpty()
                    && !location.contains(IN_MEMORY)) {
                return path;
            }
        } catch (InvalidPathException _) {
            // Refused below.
        }
        throw new ModelException(("The weight '%s' has its data at '%s', which is no file inside the model's folder. "
                        + "Save the model with its external data beside it.")
                .formatted(Text.printable(name, 200), Text.printable(location, 200)));
    }

    private static Optional<String> location(MemorySegment entry) {
        String key = "";
        String value = "";
        for (Fields fields = new Fields(entry); fields.next(); ) {
            switch (fields.number()) {
                case 1 -> key = fields.text();
                case 2 -> value = fields.text();
                default -> {}
            }
        }
        return key.equals("location") ? Optional.of(value) : Optional.empty();
    }

    private static Layout layout(DataType type, List<Long> shape) {
        try {
            return Layout.dense(type, shape.stream().mapToLong(Long::longValue).toArray());
        } catch (IllegalArgumentException _) {
            throw Fields.malformed("a weight has the shape " + shape);
        }
    }
}
