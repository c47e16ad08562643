package dev.hotbay.safetensors.internal.format;

import static dev.hotbay.safetensors.internal.format.Malformed.quote;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;

/** Reads the index of a sharded checkpoint: which file holds each tensor. */
public final class IndexReader implements Json.Members {
    private static final String WEIGHT_MAP = "weight_map";
    private static final int LONGEST_SHARD_NAME = 1024;

    private final Path index;
    private final boolean keep;
    private final Map<String, Path> shardsByName = new HashMap<>();
    private final Map<String, Path> shardsByTensor = new LinkedHashMap<>();

    private IndexReader(Path index, boolean keep) {
        this.index = index;
        this.keep = keep;
    }

    /** Returns the shard of each tensor. Every one lies in or under the index's folder. */
    public static Map<String, Path> read(FileBytes file) {
        byte[] start = file.start(ForeignFormats.SIGNATURE_BYTES);
        try {
            Limit.HEADER_BYTES.check(file.size());
            if (file.size() > Json.TWO_PASS_BYTES) {
                new IndexReader(file.path(), false).parse(file, start);
            }
            var reader = new IndexReader(file.path(), true);
            reader.parse(file, start);
            return reader.shardsByTensor;
        } catch (Malformed e) {
            String foreign = ForeignFormats.identify(start);
            throw foreign == null || foreign.contains("JSON")
                    ? e.in(file.path())
                    : Malformed.refusal(file.path(), foreign);
        }
    }

    /** Windows tools write UTF-8 or UTF-16 behind a byte-order mark. */
    private void parse(FileBytes file, byte[] start) {
        String mark = new String(start, ISO_8859_1);
        Charset charset = mark.startsWith("\377\376") || mark.startsWith("\376\377") ? UTF_16 : UTF_8;
        int skipped = mark.startsWith("\357\273\277") ? 3 : 0;
        Json.readObject(file.stream(skipped, file.size()), charset, "the index", this);
    }

    @Override
    public void read(JsonParser parser) throws IOException {
        boolean found = false;
        for (String key = parser.nextFieldName(); key != null; key = parser.nextFieldName()) {
            JsonToken value = parser.nextToken();
            if (!key.equals(WEIGHT_MAP)) {
                parser.skipChildren();
            } else if (found) {
                throw new Malformed("the index has a duplicate " + WEIGHT_MAP);
            } else if (value != JsonToken.START_OBJECT) {
                throw new Malformed("the " + WEIGHT_MAP + " is not a JSON object");
            } else {
                found = true;
                readWeightMap(parser);
            }
        }
        if (!found) {
            throw new Malformed("it has no " + WEIGHT_MAP + ", so it is not the index of a checkpoint");
        }
    }

    private void readWeightMap(JsonParser parser) throws IOException {
        int count = 0;
        for (String tensor = parser.nextFieldName(); tensor != null; tensor = parser.nextFieldName()) {
            Limit.TENSORS.check(++count);
            String name = parser.nextTextValue();
            if (name == null) {
                throw new Malformed("the index gives no file name for tensor " + quote(tensor));
            }
            Path shard = shard(name);
            if (keep && shardsByTensor.put(tensor, shard) != null) {
                throw new Malformed("the index has a duplicate name, " + quote(tensor));
            }
        }
        if (count == 0) {
            throw new Malformed("the " + WEIGHT_MAP + " names no tensor");
        }
    }

    /** The check is on the name alone: download caches keep shards as links to a folder elsewhere. */
    private Path shard(String name) {
        Path shard = shardsByName.get(name);
        if (shard != null) {
            return shard;
        }
        Path relative;
        try {
            relative = Path.of(name.replace('\\', '/')).normalize();
        } catch (InvalidPathException e) {
            throw unusable(name);
        }
        if (relative.isAbsolute() || relative.startsWith("..")) {
            throw new Malformed("the index names " + quote(name) + ", which is outside its folder");
        }
        if (relative.toString().isEmpty() || name.length() > LONGEST_SHARD_NAME) {
            throw unusable(name);
        }
        shard = index.resolveSibling(relative);
        shardsByName.put(name, shard);
        Limit.SHARDS.check(shardsByName.size());
        return shard;
    }

    private static Malformed unusable(String name) {
        return new Malformed("the index names " + quote(name) + ", which cannot be a file name here");
    }
}
