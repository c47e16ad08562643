package dev.hotbay.itests.osgi;

import dev.hotbay.dlpack.DataType;
import dev.hotbay.shared.onnx.OnnxGraph;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;

/** Ten models with 1 MiB of weights each. Number k answers ones with k, in every element of both outputs. */
final class ModelFiles {
    static final int COUNT = 10;
    static final int WIDTH = 512;

    private ModelFiles() {}

    static Path of(int number) {
        return Jars.root().resolve("itests/osgi/target/models/model-" + number + ".onnx");
    }

    /** Call it outside the framework, where the writer's classes are. */
    static void write() {
        of(0).getParent().toFile().mkdirs();
        for (int number = 0; number < COUNT; number++) {
            float[] matrix = new float[WIDTH * WIDTH];
            Arrays.fill(matrix, (float) number / WIDTH);
            new OnnxGraph()
                    .input("x", DataType.FLOAT32, OnnxGraph.DYNAMIC, WIDTH)
                    .weight("matrix", matrix, WIDTH, WIDTH)
                    .weight("factor", new float[] {number}, 1)
                    .node("MatMul", List.of("x", "matrix"), "product")
                    .node("Mul", List.of("x", "factor"), "scaled")
                    .output("product", DataType.FLOAT32, OnnxGraph.DYNAMIC, WIDTH)
                    .output("scaled", DataType.FLOAT32, OnnxGraph.DYNAMIC, WIDTH)
                    .write(of(number));
        }
    }
}
