package com.example.averaging;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.example.averaging.Averaging.Line;
import com.example.averaging.Averaging.Point;
import dev.hotbay.Hotbay;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Ranks that meet by an id may be threads of one process, which suits a test. */
class AveragingTest {
    @Test
    void ranksWithOnePointEachAgreeOnTheLineThatFitsAllThePoints() throws InterruptedException {
        List<Point> points = List.of(new Point(-1, 0), new Point(0, 3), new Point(1, 3));

        try (Hotbay hotbay = Hotbay.start();
                ExecutorService threads = Executors.newCachedThreadPool()) {
            Collectives collectives = hotbay.service(Collectives.class);
            Device device = hotbay.service(Devices.class).get("host:0");
            byte[] id = collectives.newId(device);
            List<Callable<Line>> ranks = IntStream.range(0, points.size())
                    .<Callable<Line>>mapToObj(rank -> () -> {
                        try (Communicator team = collectives.open(device, Membership.byId(id, rank, points.size()))) {
                            return Averaging.fit(team, List.of(points.get(rank)));
                        }
                    })
                    .toList();

            List<Line> lines =
                    threads.invokeAll(ranks).stream().map(Future::resultNow).toList();

            assertThat(lines).containsOnly(lines.getFirst());
            assertThat(lines.getFirst().slope()).isCloseTo(1.5f, within(1e-4f));
            assertThat(lines.getFirst().intercept()).isCloseTo(2, within(1e-4f));
        }
    }
}
