package dev.hotbay.engine.onnx.internal.format;

import static dev.hotbay.shared.onnx.OnnxGraph.GRAPH;
import static dev.hotbay.shared.onnx.OnnxGraph.INITIALIZER;
import static dev.hotbay.shared.onnx.OnnxGraph.INPUT;

import dev.hotbay.dlpack.Layout;
import dev.hotbay.model.ModelException;
import dev.hotbay.shared.onnx.Message;
import dev.hotbay.shared.onnx.OnnxGraph;
import dev.hotbay.shared.text.Text;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** An ONNX file's tensors: those that stay its own, and those of its main graph that the caller supplies instead. */
public final class ModelFile {
    /** The limit of the Protocol Buffers library in ONNX Runtime. */
    private static final int DEEPEST = 100;

    private final MemorySegment model;
    private final Set<String> offered;
    private final Map<String, StoredTensor> supplied = new LinkedHashMap<>();
    private final Set<Path> externalFiles = new LinkedHashSet<>();
    private long weightBytes;
    private boolean hasGraph;

    /**
     * Reads a file that nobody changes.
     *
     * @param offered the names of the caller's weights
     * @param arena holds the file's mapping, for as long as this is used
     * @throws ModelException if it is no model, or names a file outside its folder
     */
    public ModelFile(Path file, Set<String> offered, Arena arena) {
        try (FileChannel channel = FileChannel.open(file)) {
            model = channel.map(FileChannel.MapMode.READ_ONLY, 0, channel.size(), arena);
        } catch (IOException e) {
            throw new ModelException("It cannot be read: " + e.getMessage(), e);
        }
        if (model.byteSize() > Integer.MAX_VALUE) {
            throw new ModelException("An ONNX file cannot be larger than 2 GiB. Save its weights as external data.");
        }
        this.offered = offered;
        visit(Kind.MODEL, model, 0);
        if (!hasGraph) {
            throw Fields.malformed("it has no graph");
        }
    }

    /** The files that its own tensors are in, relative to its folder. */
    public List<Path> externalFiles() {
        return List.copyOf(externalFiles);
    }

    /** The size of its own tensors. */
    public long weightBytes() {
        return weightBytes;
    }

    /** Those of the caller's weights that it has. */
    public Set<String> suppliedWeights() {
        return supplied.keySet();
    }

    /**
     * Gives the model with an input in place of each supplied weight. ONNX Runtime never folds, packs or copies an
     * input, whereas it does all three to a constant, and may fold the file's value where it was handed another.
     *
     * @param layouts of the caller's weights
     * @throws ModelException if one has another type or shape than in the file
     */
    public MemorySegment withWeightsAsInputs(Function<String, Layout> layouts, Arena arena) {
        List<MemorySegment> pieces = new ArrayList<>();
        for (Fields fields = new Fields(model); fields.next(); ) {
            if (fields.number() == GRAPH) {
                List<MemorySegment> graph = withoutSupplied(fields.content());
                pieces.add(MemorySegment.ofArray(Message.header(GRAPH, size(graph))));
                pieces.addAll(graph);
            } else {
                pieces.add(fields.encoded());
            }
        }
        // A second occurrence of a field is merged into the first.
        Message inputs = new Message();
        supplied.forEach((name, stored) -> inputs.add(INPUT, asInput(stored, layouts.apply(name))));
        pieces.add(MemorySegment.ofArray(new Message().add(GRAPH, inputs).toByteArray()));

        MemorySegment whole = arena.allocate(size(pieces));
        long offset = 0;
        for (MemorySegment piece : pieces) {
            MemorySegment.copy(piece, 0, whole, offset, piece.byteSize());
            offset += piece.byteSize();
        }
        return whole;
    }

    private void visit(Kind kind, MemorySegment message, int depth) {
        if (depth > DEEPEST) {
            throw Fields.malformed("its graphs are nested too deeply");
        }
        for (Fields fields = new Fields(message); fields.next(); ) {
            Kind child = kind.child(fields.number());
            hasGraph |= child == Kind.GRAPH;
            if (child == Kind.TENSOR) {
                note(fields.content(), kind == Kind.GRAPH && depth == 1);
            } else if (child != null) {
                visit(child, fields.content(), depth + 1);
            }
        }
    }

    private void note(MemorySegment message, boolean ofMainGraph) {
        StoredTensor tensor = StoredTensor.read(message);
        if (ofMainGraph && offered.contains(tensor.name())) {
            supplied.put(tensor.name(), tensor);
            return;
        }
        externalFiles.addAll(tensor.files());
        long bytes = tensor.layout().map(Layout::byteSize).orElse(0L);
        // Room is made for what it claims, which evicts other models. At best one byte encodes an int64.
        if (tensor.locations().isEmpty() && bytes > Long.BYTES * message.byteSize()) {
            throw Fields.malformed("the weight '" + Text.printable(tensor.name(), 200) + "' lacks its data");
        }
        weightBytes += bytes;
        if (weightBytes < 0) {
            throw Fields.malformed("the size of its weights overflows");
        }
    }

    /** Older models list each weight among their inputs too. */
    private List<MemorySegment> withoutSupplied(MemorySegment graph) {
        List<MemorySegment> kept = new ArrayList<>();
        for (Fields fields = new Fields(graph); fields.next(); ) {
            boolean replaced = switch (fields.number()) {
                case INITIALIZER ->
                    supplied.containsKey(StoredTensor.read(fields.content()).name());
                case INPUT -> supplied.containsKey(nameOfValue(fields.content()));
                default -> false;
            };
            if (!replaced) {
                kept.add(fields.encoded());
            }
        }
        return kept;
    }

    private static String nameOfValue(MemorySegment valueInfo) {
        for (Fields fields = new Fields(valueInfo); fields.next(); ) {
            if (fields.number() == 1) {
                return fields.text();
            }
        }
        return "";
    }

    private static Message asInput(StoredTensor stored, Layout given) {
        String found = describe(given);
        String expected = stored.layout().map(ModelFile::describe).orElse("a type that Hotbay lacks");
        if (!found.equals(expected)) {
            throw new ModelException("The weight '%s' is %s, and the model has %s. Use weights made for this model."
                    .formatted(Text.printable(stored.name(), 200), found, expected));
        }
        return OnnxGraph.valueInfo(stored.name(), given.dataType(), given.shape());
    }

    private static String describe(Layout layout) {
        return layout.dataType() + Arrays.toString(layout.shape());
    }

    private static long size(List<MemorySegment> pieces) {
        return pieces.stream().mapToLong(MemorySegment::byteSize).sum();
    }

    /** The messages through which a tensor can be reached. */
    private enum Kind {
        MODEL,
        GRAPH,
        FUNCTION,
        NODE,
        ATTRIBUTE,
        SPARSE_TENSOR,
        TENSOR;

        @Nullable
        Kind child(int field) {
            return switch (this) {
                case MODEL ->
                    switch (field) {
                        case 7 -> GRAPH;
                        case 25 -> FUNCTION;
                        default -> null;
                    };
                case GRAPH ->
                    switch (field) {
                        case 1 -> NODE;
                        case 5 -> TENSOR;
                        case 15 -> SPARSE_TENSOR;
                        default -> null;
                    };
                case FUNCTION ->
                    switch (field) {
                        case 7 -> NODE;
                        case 11 -> ATTRIBUTE;
                        default -> null;
                    };
                case NODE -> field == 5 ? ATTRIBUTE : null;
                case ATTRIBUTE ->
                    switch (field) {
                        case 5, 10 -> TENSOR;
                        case 6, 11 -> GRAPH;
                        case 22, 23 -> SPARSE_TENSOR;
                        default -> null;
                    };
                case SPARSE_TENSOR -> field == 1 || field == 2 ? TENSOR : null;
                case TENSOR -> null;
            };
        }
    }
}
