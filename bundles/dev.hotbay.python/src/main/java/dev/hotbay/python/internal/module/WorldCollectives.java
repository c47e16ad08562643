package dev.hotbay.python.internal.module;

import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.core.Completion;
import dev.hotbay.core.HotbayException;
import dev.hotbay.core.WaitInterruptedException;
import dev.hotbay.device.Device;
import dev.hotbay.device.Devices;
import dev.hotbay.device.Tensor;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What {@code hotbay.world()} does. A communicator serves one device, so one is formed for each device on which a
 * collective is called. A group is one communicator, on one device. Nothing here touches a Python object.
 */
final class WorldCollectives implements AutoCloseable {
    private final Supplier<Collectives> collectives;
    private final Devices devices;
    private final Supplier<Device> defaultDevice;
    private final Map<String, Communicator> communicators = new ConcurrentHashMap<>();
    private final Map<String, Communicator> groups = new ConcurrentHashMap<>();
    private final Set<String> failed = ConcurrentHashMap.newKeySet();
    private final ReentrantLock forming = new ReentrantLock();
    private volatile @Nullable String lastDevice;

    WorldCollectives(Supplier<Collectives> collectives, Devices devices, Supplier<Device> defaultDevice) {
        this.collectives = collectives;
        this.devices = devices;
        this.defaultDevice = defaultDevice;
    }

    /** Forgets the communicators that have failed, and returns the rank and the size. */
    List<Integer> join() {
        for (String device : List.copyOf(failed)) {
            Communicator broken = communicators.remove(device);
            if (failed.remove(device) && broken != null) {
                broken.close();
            }
        }
        return List.of(collectives.get().rank(), collectives.get().size());
    }

    /** Gives the new group's token, this rank in it and its size; null for a rank that stays out. */
    @Nullable
    List<Object> split(Arguments arguments) {
        Long color = arguments.optional(0, Long.class, "color");
        long key = arguments.get(1, Long.class, "key");
        if ((color != null && (color < 0 || color > Integer.MAX_VALUE)) || key != (int) key) {
            throw new IllegalArgumentException("color is " + color + " and key is " + key
                    + ". Give a color of 0 or more, or None, and keep both within 32 bits.");
        }
        String device = arguments.optional(2, String.class, "device");
        Communicator parent = group(arguments);
        if (parent != null
                && device != null
                && !devices.get(device).id().equals(parent.device().id())) {
            throw new IllegalArgumentException("This group is on "
                    + parent.device().id() + ", and so are its own groups. Split the world for " + device + ".");
        }
        AtomicReference<@Nullable Communicator> made = new AtomicReference<>();
        on(
                parent,
                () -> device == null ? usualDevice() : devices.get(device).id(),
                whole -> made.set(whole.split(color == null ? Communicator.NO_COLOR : color.intValue(), (int) key)));
        Communicator group = made.get();
        if (group == null) {
            return null;
        }
        // Not a count, which would start again with the next revision of this bundle.
        String token = UUID.randomUUID().toString();
        groups.put(token, group);
        return List.of(token, group.rank(), group.size());
    }

    void closeGroup(Arguments arguments) {
        Communicator group = groups.remove(arguments.get(0, String.class, "group"));
        if (group != null) {
            group.close();
        }
    }

    void reduce(Arguments arguments) {
        Communicator group = group(arguments);
        Tensor send = source(arguments.get(0, Tensor.class, "send"));
        Tensor given = arguments.optional(1, Tensor.class, "recv");
        Tensor receive = given == null ? send : given;
        ReduceOp op = op(arguments.get(2, String.class, "op"));
        Long root = arguments.optional(3, Long.class, "root");
        if (root == null) {
            target(receive);
            on(group, send, communicator -> communicator.allReduce(send, receive, op));
        } else {
            Tensor result = isRoot(group, root) ? target(receive) : null;
            on(group, send, communicator -> communicator.reduce(send, result, op, root.intValue()));
        }
    }

    void broadcast(Arguments arguments) {
        Communicator group = group(arguments);
        Tensor tensor = arguments.get(0, Tensor.class, "x");
        long root = arguments.get(1, Long.class, "root");
        on(
                group,
                isRoot(group, root) ? source(tensor) : target(tensor),
                communicator -> communicator.broadcast(tensor, (int) root));
    }

    void allGather(Arguments arguments) {
        Tensor send = source(contiguous(arguments.get(0, Tensor.class, "send")));
        Tensor receive = target(contiguous(arguments.get(1, Tensor.class, "recv")));
        on(group(arguments), send, communicator -> communicator.allGather(send, receive));
    }

    void reduceScatter(Arguments arguments) {
        Tensor send = source(contiguous(arguments.get(0, Tensor.class, "send")));
        Tensor receive = target(contiguous(arguments.get(1, Tensor.class, "recv")));
        ReduceOp op = op(arguments.get(2, String.class, "op"));
        on(group(arguments), send, communicator -> communicator.reduceScatter(send, receive, op));
    }

    void barrier(Arguments arguments) {
        on(group(arguments), this::usualDevice, Communicator::barrier);
    }

    @Override
    public void close() {
        groups.values().forEach(Communicator::close);
        groups.clear();
        communicators.values().forEach(Communicator::close);
        communicators.clear();
    }

    /** The last argument of every call is a group's token, or None for the world. */
    private @Nullable Communicator group(Arguments arguments) {
        String token = arguments.optional(arguments.values().size() - 1, String.class, "group");
        Communicator group = token == null ? null : groups.get(token);
        if (token != null && group == null) {
            throw new IllegalArgumentException("The group is closed. Split again for a new one.");
        }
        return group;
    }

    private String usualDevice() {
        String device = lastDevice;
        return device == null ? defaultDevice.get().id() : device;
    }

    private void on(@Nullable Communicator group, Tensor tensor, Consumer<Communicator> call) {
        on(group, () -> tensor.device().id(), call);
    }

    private void on(@Nullable Communicator group, Supplier<String> device, Consumer<Communicator> call) {
        if (group == null) {
            onWorld(device.get(), call);
        } else {
            call.accept(group);
        }
    }

    private void onWorld(String device, Consumer<Communicator> call) {
        Communicator communicator = communicator(device);
        lastDevice = device;
        try {
            call.accept(communicator);
        } catch (HotbayException | IllegalStateException e) {
            failed.add(device);
            throw e;
        }
    }

    private Communicator communicator(String device) {
        try {
            forming.lockInterruptibly();
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new WaitInterruptedException("Interrupted while another thread was forming a communicator.");
        }
        try {
            Communicator communicator = communicators.get(device);
            if (communicator == null) {
                communicator = collectives.get().world(devices.get(device));
                communicators.put(device, communicator);
            }
            return communicator;
        } finally {
            forming.unlock();
        }
    }

    private boolean isRoot(@Nullable Communicator group, long root) {
        int size = group == null ? collectives.get().size() : group.size();
        if (root < 0 || root >= size) {
            throw new IllegalArgumentException("root is " + root + ", and the ranks are 0 to " + (size - 1) + ".");
        }
        return root == (group == null ? collectives.get().rank() : group.rank());
    }

    // The communicator checks these too, but forming it would already involve the other ranks.
    private static Tensor contiguous(Tensor tensor) {
        if (!tensor.isContiguous()) {
            throw new IllegalArgumentException(
                    "A collective needs contiguous tensors, and got " + tensor.layout() + ".");
        }
        return tensor;
    }

    private static Tensor source(Tensor tensor) {
        // One without gaps may have its axes in any order, as a channels-last tensor has.
        if (tensor.layout().lowestOffset() != 0 || tensor.layout().endOffset() != tensor.byteSize()) {
            contiguous(tensor);
        }
        tensor.queuedWork().forEach(Completion::await);
        return tensor;
    }

    private static Tensor target(Tensor tensor) {
        if (tensor.isReadOnly()) {
            throw new IllegalArgumentException("A collective cannot write its result into a read-only tensor.");
        }
        return source(tensor);
    }

    private static ReduceOp op(String name) {
        String upper = name.toUpperCase(Locale.ROOT);
        try {
            return upper.equals("PROD") ? ReduceOp.PRODUCT : ReduceOp.valueOf(upper);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("op is '" + name + "'; use sum, avg, product, min or max.", e);
        }
    }
}
