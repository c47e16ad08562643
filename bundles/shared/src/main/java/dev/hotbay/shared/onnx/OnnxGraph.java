package dev.hotbay.shared.onnx;

import dev.hotbay.dlpack.DataType;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Builds a graph, and writes it as a model. It checks nothing, so that tests can write bad models too.
 *
 * {@snippet :
 * new OnnxGraph()
 *         .input("x", DataType.FLOAT32, OnnxGraph.DYNAMIC)
 *         .weight("scale", new float[] {2}, 1)
 *         .node("Mul", List.of("x", "scale"), "y")
 *         .output("y", DataType.FLOAT32, OnnxGraph.DYNAMIC)
 *         .write(file);
 * }
 */
public final class OnnxGraph {
    /** The size of an axis that may differ from run to run. */
    public static final long DYNAMIC = -1;

    /** Fields of {@code GraphProto}. */
    public static final int NODE = 1;

    public static final int INITIALIZER = 5;
    public static final int INPUT = 11;
    public static final int OUTPUT = 12;

    /** The field of {@code ModelProto} that holds the graph. */
    public static final int GRAPH = 7;

    private static final int IR_VERSION = 13;
    private static final int OPSET = 25;

    private final Message graph = new Message().add(2, "graph");

    /** A {@code ValueInfoProto} for a tensor. */
    public static Message valueInfo(String name, DataType type, long... shape) {
        Message axes = new Message();
        for (long size : shape) {
            axes.add(1, size == DYNAMIC ? new Message() : new Message().add(1, size));
        }
        Message tensor = new Message().add(1, ElementTypes.code(type)).add(2, axes);
        return new Message().add(1, name).add(2, new Message().add(1, tensor));
    }

    /** A {@code TensorProto} that has no data yet. */
    public static Message tensor(String name, DataType type, long... shape) {
        Message tensor = new Message();
        for (long size : shape) {
            tensor.add(1, size);
        }
        return tensor.add(2, ElementTypes.code(type)).add(8, name);
    }

    /** An {@code AttributeProto} that holds an integer. */
    public static Message attribute(String name, long value) {
        return new Message().add(1, name).add(3, value).add(20, 2);
    }

    public OnnxGraph input(String name, DataType type, long... shape) {
        return add(INPUT, valueInfo(name, type, shape));
    }

    public OnnxGraph output(String name, DataType type, long... shape) {
        return add(OUTPUT, valueInfo(name, type, shape));
    }

    public OnnxGraph weight(String name, float[] values, long... shape) {
        ByteBuffer raw = ByteBuffer.allocate(values.length * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        raw.asFloatBuffer().put(values);
        return add(INITIALIZER, tensor(name, DataType.FLOAT32, shape).add(9, raw.array()));
    }

    public OnnxGraph node(String operator, List<String> inputs, String output, Message... attributes) {
        Message node = new Message();
        inputs.forEach(input -> node.add(1, input));
        node.add(2, output).add(4, operator);
        for (Message attribute : attributes) {
            node.add(5, attribute);
        }
        return add(NODE, node);
    }

    /** Adds any field of {@code GraphProto}. */
    public OnnxGraph add(int field, Message value) {
        graph.add(field, value);
        return this;
    }

    /** The {@code GraphProto}, as for an attribute of {@code If} or {@code Loop}. */
    public Message toGraph() {
        return graph;
    }

    /** The {@code ModelProto}. */
    public Message toModel() {
        return new Message().add(1, IR_VERSION).add(GRAPH, graph).add(8, new Message().add(2, OPSET));
    }

    /** Writes the model, and returns its file. */
    public Path write(Path file) {
        try {
            return Files.write(file, toModel().toByteArray());
        } catch (IOException e) {
            throw new UncheckedIOException("Cannot write the model " + file, e);
        }
    }
}
