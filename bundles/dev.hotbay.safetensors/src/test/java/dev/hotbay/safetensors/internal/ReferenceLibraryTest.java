package dev.hotbay.safetensors.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.hotbay.checkpoint.Weights;
import java.io.BufferedReader;
import java.io.Writer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Against the safetensors library itself, through PyTorch, which has the most types. */
class ReferenceLibraryTest extends CheckpointFixture {
    private static final String PEER = """
            import sys, torch
            from safetensors import safe_open
            from safetensors.torch import save_file

            def raw(tensor):
                return bytes(tensor.reshape(-1).view(torch.uint8).tolist()).hex()

            types = '''uint8 int8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64 complex64
                float8_e5m2 float8_e4m3fn float8_e4m3fnuz float8_e5m2fnuz float8_e8m0fnu float4_e2m1fn_x2'''.split()
            torch.manual_seed(1)
            tensors = {t: torch.randint(256, (3, 24), dtype=torch.uint8).view(getattr(torch, t)) for t in types}
            tensors['bool'] = torch.tensor([True, False, True])
            tensors['\\u5c42 "\\U0001f600"'] = torch.tensor(2.5)
            tensors['empty'] = torch.zeros(0, 3)
            metadata = {'format': 'pt', '\\u043a\\u043b\\u044e\\u0447': 'two\\nlines'}
            save_file(tensors, sys.argv[1], metadata)
            for name, tensor in tensors.items():
                print(name + '=' + raw(tensor))
            print(flush=True)

            input()
            with safe_open(sys.argv[2], 'pt') as saved:
                assert saved.metadata() == metadata, saved.metadata()
                assert sorted(saved.keys()) == sorted(tensors)
                for name, tensor in tensors.items():
                    back = saved.get_tensor(name)
                    assert (back.dtype, back.shape, raw(back)) == (tensor.dtype, tensor.shape, raw(tensor)), name
            """;

    @Test
    void eachReadsWhatTheOtherWroteBitForBit() throws Exception {
        Path theirs = folder.resolve("theirs.safetensors");
        Path ours = folder.resolve("ours.safetensors");
        Path errors = folder.resolve("errors.txt");
        Process peer = new ProcessBuilder(python(), "-X", "utf8", "-c", PEER, theirs.toString(), ours.toString())
                .redirectError(errors.toFile())
                .start();
        try (BufferedReader output = peer.inputReader(StandardCharsets.UTF_8);
                Writer input = peer.outputWriter()) {
            List<String> written =
                    output.lines().takeWhile(line -> !line.isEmpty()).toList();
            assertThat(written).as(Files.readString(errors)).hasSize(22);
            try (Weights weights = checkpoints.load(theirs, device)) {
                assertThat(weights.tensors().entrySet())
                        .map(each -> each.getKey() + "="
                                + HexFormat.of().formatHex(each.getValue().toByteArray()))
                        .containsExactlyInAnyOrderElementsOf(written);
                assertThat(weights.tensor("float8_e4m3fn").dataType().name()).isEqualTo("float8_e4m3fn");
                assertThat(weights.metadata()).isEqualTo(Map.of("format", "pt", "ключ", "two\nlines"));
                checkpoints.save(ours, weights.tensors(), weights.metadata());
            }
            input.append('\n').flush();
            assertThat(peer.waitFor()).as(Files.readString(errors)).isZero();
        } finally {
            peer.destroyForcibly();
        }
    }

    static String python() {
        Map<String, String> environment = System.getenv();
        String caches = environment.getOrDefault("XDG_CACHE_HOME", environment.get("HOME") + "/.cache");
        Path python = Path.of(environment.getOrDefault("HOTBAY_CACHE", caches + "/hotbay"), "python/bin/python");
        if (!Files.isExecutable(python)) {
            String reason = "The safetensors library is not installed: run cnf/setup/python.sh.";
            assertThat(environment.get("CI")).as(reason).isNotEqualTo("true");
            System.err.println(reason);
            assumeTrue(false, reason);
        }
        return python.toString();
    }
}
