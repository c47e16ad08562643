package dev.hotbay.safetensors.internal;

import static dev.hotbay.safetensors.internal.format.Samples.entry;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.checkpoint.Weights;
import dev.hotbay.safetensors.internal.format.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ShardsTest extends CheckpointFixture {
    private static final String FIRST = "model-00001-of-00002.safetensors";
    private static final String SECOND = "model-00002-of-00002.safetensors";

    private Path index;

    @BeforeEach
    void writeTwoShards() throws IOException {
        write(FIRST, new byte[] {1, 2}, "'__metadata__':{'format':'pt'}", entry("a", "U8", "[2]", 0, 2));
        write(SECOND, new byte[] {3}, "'__metadata__':{'format':'np','n':'2'}", entry("b", "U8", "[1]", 0, 1));
        index = Files.write(
                folder.resolve("model.safetensors.index.json"),
                Samples.json("{'weight_map':{'b':'" + SECOND + "','a':'" + FIRST + "'}}"));
    }

    @Test
    void loadsByTheIndexOrTheFolderWhateverElseIsThere() throws IOException {
        Files.writeString(folder.resolve("config.json"), "{}");
        Files.writeString(folder.resolve("consolidated.safetensors"), "not read");
        assertLoads(index);
        assertLoads(folder);
    }

    @Test
    void loadsNumberedShardsWithoutAnIndex() throws IOException {
        Files.delete(index);
        Files.writeString(folder.resolve("._" + FIRST), "resource fork");
        assertLoads(folder);
    }

    @Test
    void followsTheLinksOfADownloadCache() throws IOException {
        Path snapshot = moveIntoDownloadCache();
        assertLoads(snapshot);
        assertLoads(snapshot.resolve(index.getFileName()));
    }

    @Test
    void aLinkToABlobThatWasNeverDownloadedIsAMissingShard() throws IOException {
        Path snapshot = moveIntoDownloadCache();
        Files.delete(snapshot.resolve(SECOND).toRealPath());
        assertRefusedBeforeAllocating(snapshot, SECOND, "missing");
    }

    private Path moveIntoDownloadCache() throws IOException {
        Path snapshot = Files.createDirectories(folder.resolve("snapshots/0a1b2c"));
        Path blobs = Files.createDirectory(folder.resolve("blobs"));
        for (String name : new String[] {FIRST, SECOND, index.getFileName().toString()}) {
            String hash = Integer.toHexString(name.hashCode());
            Files.move(folder.resolve(name), blobs.resolve(hash));
            Files.createSymbolicLink(snapshot.resolve(name), Path.of("../../blobs", hash));
        }
        return snapshot;
    }

    @Test
    void aMissingShardIsNamedWithOrWithoutAnIndex() throws IOException {
        Files.delete(folder.resolve(SECOND));
        assertRefusedBeforeAllocating(index, SECOND, "missing");
        Files.delete(index);
        assertRefusedBeforeAllocating(folder, SECOND, "missing");
    }

    @Test
    void aTruncatedLastShardIsFoundBeforeTheFirstIsRead() throws IOException {
        write(SECOND, new byte[12], entry("b", "F32", "[4]", 0, 16));
        assertRefusedBeforeAllocating(folder, SECOND, "4 bytes missing");
    }

    @Test
    void aShardMustHoldWhatTheIndexPromises() throws IOException {
        write(SECOND, new byte[1], entry("c", "U8", "[1]", 0, 1));
        assertRefusedBeforeAllocating(index, "\"b\"", SECOND, "does not hold it");
    }

    @Test
    void theIndexDecidesBetweenTwoTensorsOfOneName() throws IOException {
        write(FIRST, new byte[] {1, 5}, entry("w", "U8", "[1]", 0, 1), entry("x", "U8", "[1]", 1, 2));
        write(SECOND, new byte[] {2, 6}, entry("w", "U8", "[1]", 0, 1), entry("x", "U8", "[1]", 1, 2));
        Files.write(index, Samples.json("{'weight_map':{'x':'" + FIRST + "','y':'" + SECOND + "'}}"));
        assertRefusedBeforeAllocating(index, "\"w\" is a duplicate", FIRST, SECOND);

        Files.write(index, Samples.json("{'weight_map':{'x':'" + FIRST + "','w':'" + SECOND + "'}}"));
        try (Weights weights = checkpoints.load(folder, device)) {
            assertThat(weights.byteSize()).isEqualTo(2);
            assertThat(weights.tensor("w").toByteArray()).containsExactly(2);
            assertThat(weights.tensor("x").toByteArray()).containsExactly(5);
        }
    }

    @Test
    void aFolderIsNotGuessedAt() throws IOException {
        Path other = Files.createDirectory(folder.resolve("other"));
        Files.createFile(other.resolve("pytorch_model.bin"));
        assertRefusedBeforeAllocating(other, "no .safetensors file", "pickles");
        Files.createFile(other.resolve("ema.safetensors"));
        Files.createFile(other.resolve("last.SafeTensors"));
        assertRefusedBeforeAllocating(other, "2 checkpoints", "ema.safetensors", "last.SafeTensors");
    }

    private void assertLoads(Path path) {
        try (Weights weights = checkpoints.load(path, device)) {
            assertThat(weights.tensors().keySet()).containsExactly("a", "b");
            assertThat(weights.tensor("a").toByteArray()).containsExactly(1, 2);
            assertThat(weights.tensor("b").toByteArray()).containsExactly(3);
            assertThat(weights.metadata()).isEqualTo(Map.of("format", "pt", "n", "2"));
        }
    }
}
