package dev.hotbay.safetensors.internal.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.checkpoint.CheckpointException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IndexReaderTest {
    @ParameterizedTest
    @CsvSource({"UTF-8,false", "UTF-8,true", "UTF-16LE,true", "UTF-16BE,true"})
    void readsWhatWindowsToolsSave(String charset, boolean marked) {
        String text = (marked ? "\uFEFF" : "")
                + "{\r\n \"metadata\": {\"total_size\": 8, \"loss\": NaN},\r\n"
                + " \"weight_map\": {\"é\": \"./part one.safetensors\", \"b\": \"sub\\\\b.safetensors\"}\r\n}\r\n";
        assertThat(read(text.getBytes(Charset.forName(charset))))
                .isEqualTo(
                        Map.of("é", Path.of("models/part one.safetensors"), "b", Path.of("models/sub/b.safetensors")));
    }

    @ParameterizedTest
    @ValueSource(strings = {"../x.safetensors", "a/../../x", "/models/x.safetensors", "..", "..\\\\x"})
    void refusesAShardOutsideItsFolder(String shard) {
        assertThatThrownBy(() -> read(Samples.json("{'weight_map':{'a':'" + shard + "'}}")))
                .isInstanceOf(CheckpointException.class)
                .hasMessageContaining("outside its folder");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '`',
            value = {
                "{'weight_map':{'a':'x','a':'y'}}|duplicate name, \"a\"",
                "{'weight_map':{'a':'x'},'weight_map':{}}|duplicate weight_map",
                "{'weight_map':{'a':7}}|no file name for tensor \"a\"",
                "{'weight_map':{'a':''}}|cannot be a file name",
                "{'weight_map':{'a':'x\\u0000'}}|cannot be a file name",
                "{'weight_map':{}}|names no tensor",
                "{'weight_map':[]}|not a JSON object",
                "` `|the index is empty",
                "{'hidden_size':768}|has no weight_map",
                "<!doctype html>|HTML page",
                "version https://git-lfs.github.com/spec/v1|Git LFS pointer"
            })
    void refusesAFaultByName(String index, String cause) {
        assertThatThrownBy(() -> read(Samples.json(index)))
                .isInstanceOf(CheckpointException.class)
                .hasMessageContainingAll("models/index.json", cause);
    }

    private static Map<String, Path> read(byte[] bytes) {
        return IndexReader.read(Samples.inMemory("index.json", bytes));
    }
}
