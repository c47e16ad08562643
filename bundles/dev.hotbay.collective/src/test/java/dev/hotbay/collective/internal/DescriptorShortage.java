package dev.hotbay.collective.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.Membership;
import dev.hotbay.core.HotbayException;
import java.io.FileInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** A process that forms communicators and shares memory with ever more file descriptors free, starting from none. */
final class DescriptorShortage {
    private static final int ENOUGH = 6;

    private DescriptorShortage() {}

    public static void main(String[] arguments) throws Exception {
        // Classes from a folder need a descriptor to load, unlike a bundle's.
        for (String entry : System.getProperty("java.class.path").split(":", -1)) {
            loadAll(Path.of(entry));
        }
        assertThat(DescriptorShortage.class.getResource("/opens-every-jar")).isNull();
        try (Ranks ranks = new Ranks()) {
            int refusals = 0;
            for (int free = 0; free <= ENOUGH; free++) {
                Membership first = Membership.named(arguments[0] + free, 0, 2).withTimeout(Duration.ofMillis(200));
                Membership second = Membership.named(arguments[0] + free, 1, 2).withTimeout(Duration.ofMillis(200));
                refusals += withFree(
                        free, List.of(first, second), own -> ranks.own(ranks.collectives.open(ranks.device, own)));
            }
            assertThat(refusals).isPositive();

            List<Communicator> pair = ranks.form(2);
            refusals = 0;
            for (int free = 0; free <= ENOUGH; free++) {
                refusals += withFree(free, pair, rank -> rank.allocate(4096).close());
                Ranks.all(pair, rank -> RankProcess.allReduce(ranks, rank, 2, new AtomicLong()));
            }
            assertThat(refusals).isPositive();
        }
    }

    /** Returns how many ranks failed. */
    private static <T> int withFree(int free, List<T> ranks, Consumer<T> part) throws IOException {
        List<FileInputStream> taken = new ArrayList<>();
        try {
            while (true) {
                taken.add(new FileInputStream("/dev/null"));
            }
        } catch (IOException full) {
            for (int i = 0; i < free; i++) {
                taken.removeLast().close();
            }
            return Ranks.inThreads(ranks, rank -> {
                        try {
                            part.accept(rank);
                            return 0;
                        } catch (HotbayException refused) {
                            return 1;
                        }
                    })
                    .stream()
                    .reduce(0, Integer::sum);
        } finally {
            for (FileInputStream file : taken) {
                file.close();
            }
        }
    }

    private static void loadAll(Path folder) throws IOException, ClassNotFoundException {
        if (folder.isAbsolute() && Files.isDirectory(folder)) {
            try (Stream<Path> files = Files.walk(folder)) {
                for (Path file :
                        files.filter(path -> path.toString().endsWith(".class")).toList()) {
                    String name = folder.relativize(file).toString().replace(".class", "");
                    Class.forName(name.replace('/', '.'), false, DescriptorShortage.class.getClassLoader());
                }
            }
        }
    }
}
