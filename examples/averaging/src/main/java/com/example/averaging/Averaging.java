package com.example.averaging;

import dev.hotbay.Hotbay;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.DataType;
import java.util.List;
import java.util.Locale;

/** Fits a line by gradient descent. Each rank sees only its own points, and the ranks average their gradients. */
public final class Averaging {
    private static final int STEPS = 200;
    private static final float RATE = 0.5f;

    private Averaging() {}

    record Point(float x, float y) {}

    record Line(float slope, float intercept) {}

    public static void main(String[] arguments) {
        try (Hotbay hotbay = Hotbay.start()) {
            Collectives collectives = hotbay.service(Collectives.class);
            Device device = hotbay.service(Devices.class).preferred(collectives.localRank());
            try (Communicator world = collectives.world(device)) {
                Line line = fit(world, share(world.rank(), world.size()));
                if (world.rank() == 0) {
                    System.out.printf(
                            Locale.ROOT, "y = %.2f x + %.2f on %d ranks%n", line.slope, line.intercept, world.size());
                }
            }
        }
    }

    /** Every rank calls this with as many points as the others, and gets the same line. */
    static Line fit(Communicator ranks, List<Point> points) {
        Line line = new Line(0, 0);
        try (Tensor gradient = ranks.device().allocate(DataType.FLOAT32, 2)) {
            for (int step = 0; step < STEPS; step++) {
                gradient.write(gradient(line, points));
                ranks.allReduce(gradient, ReduceOp.AVG);
                float[] mean = gradient.toFloatArray();
                line = new Line(line.slope - RATE * mean[0], line.intercept - RATE * mean[1]);
            }
        }
        return line;
    }

    private static float[] gradient(Line line, List<Point> points) {
        float[] gradient = new float[2];
        for (Point point : points) {
            float error = (line.slope * point.x + line.intercept - point.y) / points.size();
            gradient[0] += error * point.x;
            gradient[1] += error;
        }
        return gradient;
    }

    /** Two points of y = 3 x + 1, from this rank's stretch of -1 to 1. */
    private static List<Point> share(int rank, int size) {
        float from = 2f * rank / size - 1;
        float to = from + 2f / size;
        return List.of(new Point(from, 3 * from + 1), new Point(to, 3 * to + 1));
    }
}
