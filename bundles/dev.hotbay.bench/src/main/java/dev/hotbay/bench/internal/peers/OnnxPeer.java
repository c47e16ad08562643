package dev.hotbay.bench.internal.peers;

import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Runs a case through ONNX Runtime's Java API at its best: one session, and direct buffers for inputs and outputs that
 * are wrapped once. It takes the case's name and the model's file, and its turns on standard input.
 */
public final class OnnxPeer implements Callers.Request {
    private final OrtSession session;
    private final Map<String, OnnxTensor> inputs = new HashMap<>();
    private final Map<String, OnnxTensor> outputs = new HashMap<>();
    private final List<FloatBuffer> results = new ArrayList<>();

    private OnnxPeer(OrtEnvironment environment, OrtSession session, ModelCase work) throws OrtException {
        this.session = session;
        for (ModelCase.Value input : work.inputs()) {
            inputs.put(
                    input.name(),
                    input.isFloat()
                            ? OnnxTensor.createTensor(environment, floats(input), input.shape())
                            : OnnxTensor.createTensor(
                                    environment,
                                    direct(input.count() * Long.BYTES)
                                            .asLongBuffer()
                                            .put(0, input.asLongs()),
                                    input.shape()));
        }
        for (ModelCase.Value output : work.outputs()) {
            results.add(floats(output));
            outputs.put(output.name(), OnnxTensor.createTensor(environment, results.getLast(), output.shape()));
        }
    }

    public static void main(String[] arguments) throws Exception {
        ModelCase work = ModelCase.named(arguments[0]);
        OrtEnvironment environment = OrtEnvironment.getEnvironment();
        try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
            options.setIntraOpNumThreads(1);
            try (OrtSession session = environment.createSession(arguments[1], options)) {
                List<OnnxPeer> requests = new ArrayList<>();
                while (requests.size() < work.threads()) {
                    requests.add(new OnnxPeer(environment, session, work));
                }
                serve(requests);
            }
        }
    }

    @Override
    public void run() throws OrtException {
        session.run(inputs, outputs).close();
    }

    @Override
    public double digest() {
        double sum = 0;
        for (FloatBuffer result : results) {
            float[] values = new float[result.capacity()];
            result.get(0, values);
            sum += ModelCase.digest(values);
        }
        return sum;
    }

    private static void serve(List<OnnxPeer> requests) throws Exception {
        try (Callers callers = new Callers(requests)) {
            for (String calls = IO.readln(); calls != null; calls = IO.readln()) {
                long start = System.nanoTime();
                callers.run(Integer.parseInt(calls));
                long nanos = System.nanoTime() - start;
                IO.println(nanos + " " + callers.digest());
            }
        }
    }

    private static FloatBuffer floats(ModelCase.Value value) {
        return direct(value.count() * Float.BYTES).asFloatBuffer().put(0, value.asFloats());
    }

    private static ByteBuffer direct(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }
}
