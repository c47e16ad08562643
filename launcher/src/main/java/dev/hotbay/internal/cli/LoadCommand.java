package dev.hotbay.internal.cli;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Offer;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.collective.Collectives;
import dev.hotbay.collective.Communicator;
import dev.hotbay.core.Scopes;
import dev.hotbay.device.Device;
import dev.hotbay.internal.container.Container;
import dev.hotbay.shared.text.Sizes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.NoSuchAlgorithmException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "load", description = "Loads a safetensors file, an index or a model folder onto a device.")
final class LoadCommand implements Callable<Integer> {
    @Parameters(paramLabel = "CHECKPOINT", arity = "0..1", description = "The file, index or folder.")
    @Nullable
    Path checkpoint;

    @Option(names = "--sha256", description = "Shows the digest of each tensor, read back from the device.")
    boolean sha256;

    @Option(names = "--save", paramLabel = "OUT", description = "Saves the tensors again, as one file.")
    @Nullable
    Path save;

    @Mixin
    DtypeOption dtype = new DtypeOption();

    @Mixin
    SharingOptions sharing = new SharingOptions();

    @Mixin
    RankOptions ranks = new RankOptions();

    @Mixin
    StartOptions start = new StartOptions();

    @Mixin
    DeviceOption deviceOption = new DeviceOption();

    @Mixin
    JsonOption json = new JsonOption();

    @Override
    public Integer call() throws IOException, InterruptedException, NoSuchAlgorithmException {
        sharing.check(checkpoint != null, ranks.launches() || Ranks.isRank());
        LoadPlan plan = sharing.share == null ? dtype.plan() : dtype.plan().shareable();
        if (dtype.converts() && sharing.attach != null) {
            throw new BadInputException(
                    "--dtype cannot convert attached weights, which are not copied. Give it where they are loaded.");
        }
        if (save != null) {
            checkTarget(save);
        }
        if (ranks.launches()) {
            return ranks.launch(Ranks.Job.LOAD);
        }
        if (Ranks.isRank()) {
            // The ranks gather bytes and add none up, so they do not miss the Vector API.
            start.given.putIfAbsent("collective.shm.vector", "false");
        }
        try (Container container = start.startUnmonitored()) {
            Checkpoints checkpoints = container.service(Checkpoints.class);
            Device chosen = deviceOption.choose(container, start);
            // A signal ends sharing with the weights still open, which in a named scope is no leak.
            Device device = sharing.share == null
                    ? chosen
                    : chosen.in(container.service(Scopes.class).named("sharing"));
            try (Communicator world =
                    Ranks.isRank() ? container.service(Collectives.class).world(device) : null) {
                long begun = System.nanoTime();
                try (Weights weights = load(checkpoints, device, plan, world)) {
                    double seconds = (System.nanoTime() - begun) / 1e9;
                    Map<String, String> digests = sha256 ? Digests.of(weights) : Map.of();
                    if (sha256 && world != null) {
                        Digests.checkSameOnAllRanks(digests, world);
                    }
                    if (Ranks.isFirst()) {
                        save(checkpoints, weights);
                        Offer offer = sharing.share == null ? null : weights.share(sharing.share);
                        print(weights, digests, seconds, device);
                        if (offer != null) {
                            stay(container, offer);
                        }
                    }
                }
            }
        }
        return Main.DONE;
    }

    /** Refuses now what would be refused only after a long load. */
    static void checkTarget(Path file) {
        Path folder = file.toAbsolutePath().getParent();
        if (folder == null || Files.isDirectory(file)) {
            throw new BadInputException("Cannot save to " + file + ": it is a folder. Name a file.");
        }
        if (!Files.isDirectory(folder)) {
            throw new BadInputException("Cannot save to " + file + ": there is no folder " + folder + ".");
        }
    }

    private Weights load(Checkpoints checkpoints, Device device, LoadPlan plan, @Nullable Communicator world) {
        if (sharing.attach != null) {
            return checkpoints.attach(sharing.attach, device);
        }
        Path path = Objects.requireNonNull(checkpoint);
        try (ProgressLine progress = new ProgressLine("Loading")) {
            return world == null || dtype.converts()
                    ? checkpoints.load(path, device, plan, progress)
                    : checkpoints.loadShared(path, world, progress);
        }
    }

    private void stay(Container container, Offer offer) throws IOException, InterruptedException {
        if (!json.wanted()) {
            Terminal.line("Now sharing them as " + offer.name() + ", until this process is stopped.");
        }
        container.awaitStop();
    }

    private void save(Checkpoints checkpoints, Weights weights) {
        if (save != null) {
            try (ProgressLine progress = new ProgressLine("Saving")) {
                checkpoints.save(save, weights.tensors(), weights.metadata(), progress);
            }
        }
    }

    private void print(Weights weights, Map<String, String> digests, double seconds, Device device) throws IOException {
        if (json.wanted()) {
            printJson(weights, digests, seconds);
            return;
        }
        List<List<String>> rows = new ArrayList<>();
        for (TensorInfo tensor : weights.contents()) {
            rows.add(List.of(
                    tensor.name(),
                    tensor.dtype(),
                    Arrays.toString(tensor.layout().shape()),
                    digests.getOrDefault(tensor.name(), "")));
        }
        Terminal.table(rows);
        Terminal.line(String.format(
                Locale.ROOT,
                "%s %d %s, %s, onto %s%s in %.3f s (%s/s). Path: %s.",
                sharing.attach == null ? "Loaded" : "Attached",
                rows.size(),
                rows.size() == 1 ? "tensor" : "tensors",
                Sizes.format(weights.byteSize()),
                device.id(),
                start.label(device.kind()),
                seconds,
                Sizes.format((long) (weights.byteSize() / seconds)),
                weights.route()));
        if (save != null) {
            Terminal.line("Saved them to " + save + ".");
        }
    }

    private void printJson(Weights weights, Map<String, String> digests, double seconds) throws IOException {
        Terminal.json(out -> {
            Terminal.jsonArray(out, "tensors", weights.contents(), tensor -> {
                long[] shape = tensor.layout().shape();
                out.writeStringField("name", tensor.name());
                out.writeStringField("dtype", tensor.dtype());
                out.writeFieldName("shape");
                out.writeArray(shape, 0, shape.length);
                out.writeStringField("sha256", digests.get(tensor.name()));
            });
            out.writeNumberField("bytes", weights.byteSize());
            out.writeNumberField("seconds", seconds);
            out.writeStringField("path", weights.route().kind().toString());
            if (sharing.share != null) {
                out.writeStringField("sharing", sharing.share);
            }
        });
    }
}
