package dev.hotbay.collective.internal;

import dev.hotbay.collective.shm.internal.ShmProvider;
import dev.hotbay.collective.spi.CollectiveProvider;
import dev.hotbay.collective.spi.Roster;
import dev.hotbay.collective.spi.Transport;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Phaser;

/** Like the MPI transport of release 1.0.0: it joins one world of threads with no help, and no part of that. */
final class WorldImitation implements CollectiveProvider {
    private final String[] messages;
    private final Phaser everyone;

    WorldImitation(int size) {
        messages = new String[size];
        everyone = new Phaser(size);
    }

    @Override
    public String name() {
        return "mpi";
    }

    @Override
    public Reach reach() {
        return Reach.MPI_WORLD;
    }

    @Override
    public String deviceKind() {
        return "host";
    }

    @Override
    public Optional<String> whyUnavailable() {
        return Optional.empty();
    }

    @Override
    public Transport connect(Roster roster) {
        return new ShmProvider(Map.of()).connect((Roster) Proxy.newProxyInstance(
                Roster.class.getClassLoader(),
                new Class<?>[] {Roster.class},
                (_, method, arguments) -> method.getName().equals("exchange")
                        ? exchange(roster.rank(), (String) arguments[0])
                        : method.invoke(roster, arguments)));
    }

    private List<String> exchange(int rank, String message) {
        messages[rank] = message;
        everyone.arriveAndAwaitAdvance();
        List<String> all = List.of(messages);
        everyone.arriveAndAwaitAdvance();
        return all;
    }
}
