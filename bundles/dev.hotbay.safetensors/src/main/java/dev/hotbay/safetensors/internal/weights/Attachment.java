package dev.hotbay.safetensors.internal.weights;

import dev.hotbay.checkpoint.CheckpointException;
import dev.hotbay.checkpoint.TensorInfo;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.device.Device;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.safetensors.internal.exchange.Exchange;
import dev.hotbay.safetensors.internal.format.Header;
import dev.hotbay.safetensors.internal.format.HeaderReader;
import dev.hotbay.safetensors.internal.format.HeaderWriter;
import dev.hotbay.safetensors.internal.format.Malformed;
import dev.hotbay.shared.text.Text;
import dev.hotbay.storage.Route;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The table of contents that travels with shared memory, and the weights that the two make in another process. */
public final class Attachment {
    private static final Route NO_FILE = new Route(Route.Kind.DIRECT, "attached, with no file read");

    private Attachment() {}

    /** The header of a file with these tensors. Their places in the memory follow from {@link Placement}'s rule. */
    static byte[] describe(List<TensorInfo> contents, Map<String, String> metadata) {
        LinkedHashMap<String, Layout> layouts = LinkedHashMap.newLinkedHashMap(contents.size());
        contents.forEach(tensor -> layouts.put(tensor.name(), tensor.layout()));
        return HeaderWriter.write(layouts, metadata);
    }

    public static Weights attach(String name, Device device) {
        Exchange.Attached attached = Exchange.ofUser().attach(name, device);
        try {
            Header header = HeaderReader.readAlone(attached.contents());
            List<TensorInfo> contents = new ArrayList<>();
            for (Header.Entry entry : header.entries()) {
                contents.add(entry.info());
            }
            var placement = new Placement(contents);
            if (placement.span() != attached.memory().byteSize()) {
                throw unsound(
                        name,
                        "its tensors take " + placement.span() + " bytes, and the memory has "
                                + attached.memory().byteSize());
            }
            var state = new WeightsState(header.metadata(), Origin.WHOLE);
            state.seal("they are attached, and read-only. Load the new version, and share that under a new name.");
            return new LoadedWeights("the offer \"" + name + "\"", attached.memory(), placement, state, NO_FILE);
        } catch (Malformed | ArithmeticException e) {
            attached.memory().close();
            throw unsound(name, String.valueOf(e.getMessage()));
        } catch (RuntimeException | Error e) {
            attached.memory().close();
            throw e;
        }
    }

    private static CheckpointException unsound(String name, String fault) {
        return new CheckpointException("Cannot attach \"" + name + "\". Its table of contents makes no sense: "
                + Text.printable(fault) + ". Stop the process that offers it, and share it again.");
    }
}
