package dev.hotbay.safetensors.internal.transfer;

import dev.hotbay.checkpoint.Progress;
import dev.hotbay.core.Scope;
import dev.hotbay.device.Buffer;
import dev.hotbay.device.Tensor;
import dev.hotbay.dlpack.Layout;
import dev.hotbay.safetensors.internal.format.HeaderWriter;
import dev.hotbay.storage.Storage;
import dev.hotbay.storage.StorageFile;
import dev.hotbay.storage.Submission;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/** Writes tensors to a replacement of a file, and commits it. */
public final class Saver {
    /** The format allows no padding, so only this order leaves every tensor aligned for readers that map the file. */
    private static final Comparator<Map.Entry<String, Tensor>> WIDEST_FIRST =
            Comparator.<Map.Entry<String, Tensor>>comparingInt(
                            entry -> -entry.getValue().dataType().bits())
                    .thenComparing(Map.Entry::getKey);

    private Saver() {}

    public static void save(
            Storage storage,
            Scope scope,
            Path path,
            Map<String, Tensor> tensors,
            Map<String, String> metadata,
            Progress progress) {
        List<Map.Entry<String, Tensor>> ordered = new ArrayList<>(tensors.entrySet());
        ordered.sort(WIDEST_FIRST);
        SequencedMap<String, Layout> layouts = new LinkedHashMap<>();
        ordered.forEach(entry -> layouts.put(entry.getKey(), entry.getValue().layout()));
        byte[] header = HeaderWriter.write(layouts, metadata);
        try (StorageFile file = storage.open(path, Storage.Mode.REPLACE, scope);
                var window = new TransferWindow(progress)) {
            window.expect(layouts.values().stream().mapToLong(Layout::byteSize).sum());
            file.writeFully(0, MemorySegment.ofArray(header));
            long position = header.length;
            for (Map.Entry<String, Tensor> entry : ordered) {
                Tensor tensor = entry.getValue();
                if (tensor.byteSize() > 0) {
                    window.add(write(file, position, tensor), tensor.byteSize());
                    position += tensor.byteSize();
                }
            }
            window.awaitAll();
            file.commit();
        }
    }

    private static Submission write(StorageFile file, long position, Tensor tensor) {
        if (tensor.isContiguous()) {
            return file.write(position, tensor);
        }
        try (Buffer dense = tensor.device().allocate(tensor.byteSize())) {
            tensor.copyTo(dense);
            return file.write(position, dense);
        }
    }
}
