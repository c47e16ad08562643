import dev.hotbay.Hotbay;
import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Membership;
import dev.hotbay.collective.ReduceOp;
import dev.hotbay.core.Completion;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Device;
import dev.hotbay.device.DeviceStream;
import dev.hotbay.device.Devices;
import dev.hotbay.dlpack.DataType;
import dev.hotbay.storage.Storage;

/** Goes to the limits that the manual states. Arguments: a scratch folder, then the names of the limits. */
Hotbay hotbay;
Device device;
Path folder;

void main(String[] arguments) throws Exception {
    folder = Path.of(arguments[0]);
    try (Hotbay started = Hotbay.start(Map.of("storage.threads", "256"))) {
        hotbay = started;
        device = hotbay.service(Devices.class).preferred();
        for (String limit : List.of(arguments).subList(1, arguments.length)) {
            switch (limit) {
                case "ranks" -> ranks(256);
                case "work" -> queuedWork(65_536);
                case "transfers" -> transfers(1024);
                case "header" -> header();
                case "tensors" -> tensors(1_000_000);
                default -> throw new IllegalArgumentException(limit);
            }
            IO.println(limit);
        }
    }
}

/** All in this one process, which is harder on its limits than a process for each. */
void ranks(int size) throws Exception {
    Collectives collectives = hotbay.service(Collectives.class);
    String name = UUID.randomUUID().toString();
    List<Callable<Integer>> ranks = IntStream.range(0, size)
            .<Callable<Integer>>mapToObj(rank -> () -> {
                try (var world = collectives.open(device, Membership.named(name, rank, size));
                        var sum = device.allocate(DataType.INT32, 1)) {
                    sum.write(new int[] {rank});
                    world.allReduce(sum, ReduceOp.SUM);
                    return sum.toIntArray()[0];
                }
            })
            .toList();
    try (var threads = Executors.newFixedThreadPool(size)) {
        for (Future<Integer> sum : threads.invokeAll(ranks)) {
            expect(size * (size - 1) / 2, sum.get());
        }
    }
}

/** Each piece of work holds a buffer of its own, behind a task that holds the stream up. */
void queuedWork(int pieces) {
    Semaphore gate = new Semaphore(0);
    try (DeviceStream stream = device.newStream();
            Buffer last = device.allocateZeroed(1)) {
        stream.enqueueHost(List.of(), gate::acquireUninterruptibly);
        for (int piece = 2; piece < pieces; piece++) {
            try (Buffer buffer = device.allocate(4096)) {
                stream.fill(buffer, (byte) 1);
            }
        }
        Completion end = stream.fill(last, (byte) 7);
        gate.release();
        end.await();
        expect((byte) 7, last.toByteArray()[0]);
    }
}

/** A full queue, on the most threads. */
void transfers(int count) throws IOException {
    int bytes = 64 << 10;
    byte[] data = new byte[count * bytes];
    new Random(1).nextBytes(data);
    Path path = Files.write(folder.resolve("data"), data);
    try (var file = hotbay.service(Storage.class).open(path, Storage.Mode.READ, device.scope());
            Buffer all = device.allocate(data.length)) {
        IntStream.range(0, count)
                .mapToObj(index -> {
                    try (Buffer part = all.slice((long) index * bytes, bytes)) {
                        return file.read((long) index * bytes, part);
                    }
                })
                .toList()
                .forEach(Completion::await);
        expect(-1, Arrays.mismatch(data, all.toByteArray()));
    }
}

/** The longest header, with the longest name and value, the most metadata and the most dimensions. */
void header() throws IOException {
    String name = "n".repeat(4096);
    StringBuilder header = new StringBuilder("{\"__metadata__\":{\"0\":\"" + "v".repeat(8_000_000) + "\"");
    IntStream.range(1, 100_000).forEach(key -> header.append(",\"" + key + "\":\"\""));
    header.append("},\"" + name + "\":{\"dtype\":\"U8\",\"shape\":[1" + ",1".repeat(63) + "],\"data_offsets\":[0,1]}}");
    try (Weights weights = load(header.repeat(' ', 100_000_000 - header.length()), 1)) {
        expect(100_000, weights.metadata().size());
        expect(8_000_000, weights.metadata().get("0").length());
        expect(64, weights.tensor(name).layout().shape().length);
    }
}

void tensors(int count) throws IOException {
    String header = IntStream.range(0, count)
            .mapToObj(i -> "\"" + i + "\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[" + i + "," + (i + 1) + "]}")
            .collect(Collectors.joining(",", "{", "}"));
    try (Weights weights = load(header, count)) {
        expect(count, weights.tensors().size());
        expect((byte) (count - 1), weights.tensor("" + (count - 1)).toByteArray()[0]);
    }
}

Weights load(CharSequence header, int bytes) throws IOException {
    ByteBuffer file = ByteBuffer.allocate(Long.BYTES + header.length() + bytes).order(ByteOrder.LITTLE_ENDIAN);
    file.putLong(header.length()).put(header.toString().getBytes(StandardCharsets.US_ASCII));
    IntStream.range(0, bytes).forEach(index -> file.put((byte) index));
    return hotbay.service(Checkpoints.class).load(Files.write(folder.resolve("model"), file.array()), device);
}

void expect(Object expected, Object actual) {
    if (!expected.equals(actual)) {
        throw new AssertionError("Expected " + expected + ", but got " + actual);
    }
}
