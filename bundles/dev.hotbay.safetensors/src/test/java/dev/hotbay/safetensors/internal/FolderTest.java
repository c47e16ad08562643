package dev.hotbay.safetensors.internal;

import static dev.hotbay.safetensors.internal.format.Samples.entry;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.checkpoint.Weights;
import dev.hotbay.safetensors.internal.format.Samples;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Folders as transformers, diffusers and huggingface_hub leave them. In a layout, "#1" stands for "-00001-of-00002",
 * "~" for ".safetensors" and "D" for "diffusion_pytorch_model". Each file holds one tensor that is named after it, and
 * "index=a,b" is an index of those files.
 */
class FolderTest extends CheckpointFixture {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            net#1.fp16~ net#2.fp16~ net~.index.fp16.json=net#1.fp16~,net#2.fp16~   | net#1.fp16~ net#2.fp16~
            D.fp16#1~ D.fp16#2~ D~.index.fp16.json=D.fp16#1~,D.fp16#2~             | D.fp16#1~ D.fp16#2~
            D#1.fp16~ D#2.fp16~ D~.fp16.index.json=D#1.fp16~,D#2.fp16~             | D#1.fp16~ D#2.fp16~
            net#1.fp16~ net#2.fp16~                                                | net#1.fp16~ net#2.fp16~
            net_00001_of_00002~ net_00002_of_00002~                                | net_00001_of_00002~ net_00002_of_00002~
            model~#1~ model~#2~                                                    | model~#1~ model~#2~
            m#0~ m#1~ m#2~                                                         | m#0~ m#1~ m#2~
            a~ b~ net~.index.bf16.json=a~,b~                                       | a~ b~
            m.fp16#1~ m.fp16#2~ m~.index.fp16.json=m.fp16#1~                       | m.fp16#1~ m.fp16#2~
            m.fp16#1~ m.fp16#2~ m~.index.fp16.json                                 | m.fp16#1~ m.fp16#2~
            D~ D.fp16~ D.non_ema~                                                  | D~
            net~ net.fp16~                                                         | net~
            D#1~ D#2~ D.fp16~                                                      | D#1~ D#2~
            D~ D.fp16#1~ D~.index.fp16.json=D.fp16#1~,D.fp16#2~                    | D~
            D#1~ D#2~ D~.index.json=D#1~,D#2~ D.fp16~                              | D#1~ D#2~
            net~ net~.index.fp16.json=net.fp16#1~,net.fp16#2~                      | net~
            model#1~ model#2~ consolidated~                                        | model#1~ model#2~
            model#1~ model#2~ adapter_model~                                       | model#1~ model#2~
            model.fp16~ consolidated~                                              | model.fp16~
            model~ adapter_model~                                                  | model~
            adapter_model~                                                         | adapter_model~
            epoch_3_of_10~                                                         | epoch_3_of_10~
            turbo~ unet/D~ model_index.json                                        | turbo~
            """)
    void loads(String layout, String loaded) throws IOException {
        lay(layout);
        assertThat(namesIn(folder)).containsExactly(expand(loaded).split(" +"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            net#1.fp16~ net~.index.fp16.json=net#1.fp16~,net#2.fp16~       | net#2.fp16~ is missing
            net#1.fp16~                                                    | net#2.fp16~ is missing
            net#2.fp16~                                                    | net#1.fp16~ is missing
            D.fp16#1~                                                      | D.fp16#2~ is missing
            D#1.fp16~ D~.fp16.index.json=D#1.fp16~,D#2.fp16~               | D#2.fp16~ is missing
            net_00001_of_00002~                                            | net_00002_of_00002~ is missing
            a~ net~.index.bf16.json=a~,b~                                  | b~ is missing
            net~.index.fp16.json=a~,b~                                     | a~ is missing, with 1 more
            model#1~ adapter_model~                                        | model#2~ is missing;adapter_model~
            model#1~ consolidated~                                         | model#2~ is missing;consolidated~
            model~ model~.index.json=model#1~,model#2~                     | model#1~ is missing;whole in that folder: model~
            D.fp16~ D~.index.json=D#1~,D#2~                                | D#1~ is missing;D.fp16~
            D.fp16~ D.bf16~                                                | 2 checkpoints;D.bf16~, D.fp16~
            llama-3~ llama-3.1~                                            | 2 checkpoints
            consolidated.00~ consolidated.01~                              | 2 checkpoints
            model.encoder~ decoder~                                        | 2 checkpoints
            model_index.json unet/D~ vae/D.fp16~ scheduler/config.json     | one by one: unet, vae.
            flux~ ae~ transformer/D~                                       | 2 checkpoints;one by one: transformer
            refs/main blobs/1a snapshots/0a1b/model~                       | one by one: snapshots/0a1b
            """)
    void refuses(String layout, String words) throws IOException {
        lay(layout);
        assertRefusedBeforeAllocating(folder, expand(words).split(";"));
    }

    @Test
    void anIndexThatIsNamedAlsoTellsWhatIsWholeBesideIt() throws IOException {
        lay("model~ model~.index.json=model#1~,model#2~");
        assertRefusedBeforeAllocating(
                folder.resolve("model.safetensors.index.json"), "whole in that folder: model.safetensors.");
    }

    @Test
    void aVariantOrAShardThatIsNamedLoadsByItself() throws IOException {
        lay("D~ D.fp16#1~ D.fp16#2~ D~.index.fp16.json=D.fp16#1~,D.fp16#2~");
        assertThat(namesIn(folder.resolve(expand("D~.index.fp16.json"))))
                .containsExactly(expand("D.fp16#1~"), expand("D.fp16#2~"));
        assertThat(namesIn(folder.resolve(expand("D.fp16#2~")))).containsExactly(expand("D.fp16#2~"));
    }

    private List<String> namesIn(Path path) {
        try (Weights weights = checkpoints.load(path, device)) {
            return List.copyOf(weights.tensors().keySet());
        }
    }

    private void lay(String layout) throws IOException {
        for (String item : expand(layout).split(" +", -1)) {
            String[] parts = item.split("=", -1);
            Path file = folder.resolve(parts[0]);
            Files.createDirectories(file.getParent());
            if (parts.length > 1) {
                String weightMap = Arrays.stream(parts[1].split(","))
                        .map(shard -> "'" + shard + "':'" + shard + "'")
                        .collect(joining(","));
                Files.write(file, Samples.json("{'weight_map':{" + weightMap + "}}"));
            } else if (item.endsWith(".safetensors")) {
                write(item, new byte[1], entry(item, "U8", "[1]", 0, 1));
            } else {
                Files.createFile(file);
            }
        }
    }

    private static String expand(String text) {
        return text.replace("D", "diffusion_pytorch_model")
                .replace("~", ".safetensors")
                .replaceAll("#(\\d)", "-0000$1-of-00002");
    }
}
