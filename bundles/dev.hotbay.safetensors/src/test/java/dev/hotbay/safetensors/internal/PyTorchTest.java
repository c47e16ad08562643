package dev.hotbay.safetensors.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.checkpoint.LoadPlan;
import dev.hotbay.checkpoint.Weights;
import dev.hotbay.dlpack.DataType;
import java.io.BufferedReader;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** PyTorch writes the inputs, Hotbay loads them by plans and saves the results, and PyTorch compares those with its own. */
class PyTorchTest extends CheckpointFixture {
    private static final String PEER = """
            import torch
            from safetensors.torch import load_file, save_file

            def bits(tensor):
                return tensor.view({1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}[tensor.itemsize])

            torch.manual_seed(1)
            values = {name: torch.arange(256).to(torch.uint8).view(getattr(torch, 'float8_' + name))
                      for name in 'e4m3fn e4m3fnuz e5m2 e5m2fnuz e8m0fnu'.split()}
            every = torch.arange(-32768, 32768)
            values |= {str(t): every.to(torch.int16).view(t) for t in (torch.float16, torch.bfloat16)}
            # Each sign, exponent and leading bits, with endings at and beside the ties of both 16-bit types.
            ends = torch.tensor([0, 1, 0xFFF, 0x1000, 0x1001, 0x3000, 0x7FFF, 0x8000, 0x8001, 0xFFFF])
            values['float32'] = floats = ((every[:, None] << 16) | ends).to(torch.int32).view(torch.float32)
            # A double just beside a tie is rounded onto it first.
            ties = bits(floats[:, [3, 7]].double())
            noise = torch.randint(-2**63, 2**63 - 1, ties.shape)
            values['float64'] = torch.cat([ties - 1, ties + 1, ties + 2**28, noise]).view(torch.float64)
            save_file(values, 'values.safetensors')

            model = {'embed': torch.randn(1003, 64).bfloat16(), 'up': torch.randn(170, 64).half(),
                     'down': torch.randn(64, 170).bfloat16(), 'experts': torch.randn(3, 5, 7).to(torch.float8_e4m3fn),
                     'norm': torch.randn(64), 'heads': torch.arange(3)}
            axes = {'embed': 0, 'up': 0, 'down': 1, 'experts': 2, 'heads': 0}
            save_file(model, 'model.safetensors')
            print('written', flush=True)

            input()
            compared = 0
            for to in (torch.float16, torch.bfloat16, torch.float32, torch.float64):
                for name, ours in load_file(f'{str(to)[6:]}.safetensors').items():
                    dense = values[name].to(to)
                    assert ours.dtype == to and ours.isnan().equal(dense.isnan()), (name, to)
                    assert (bits(ours) == bits(dense))[~dense.isnan()].all(), (name, to)
                    # A NaN's bits differ among PyTorch's own loops. Ours are those of its strided one, given F16C.
                    if torch.backends.cpu.get_cpu_capability().startswith('AVX'):
                        strided = torch.stack([bits(values[name])] * 2, -1).view(values[name].dtype)[..., 0].to(to)
                        assert bits(ours).equal(bits(strided)), (name, to)
                    compared += 1
            for ranks in (2, 4):
                for rank in range(ranks):
                    for name, ours in load_file(f'{rank}-of-{ranks}.safetensors').items():
                        theirs = model[name].tensor_split(ranks, axes[name])[rank] if name in axes else model[name]
                        theirs = theirs.float() if ranks == 4 and theirs.is_floating_point() else theirs
                        assert ours.dtype == theirs.dtype and bits(ours).equal(bits(theirs)), (name, rank, ranks)
                        compared += 1
            print(compared)
            """;

    @Test
    void conversionsAndTheSlicesOfTwoAndFourRanksMatchBitForBit() throws Exception {
        Path errors = folder.resolve("errors.txt");
        Process peer = new ProcessBuilder(ReferenceLibraryTest.python(), "-c", PEER)
                .directory(folder.toFile())
                .redirectError(errors.toFile())
                .start();
        try (BufferedReader output = peer.inputReader();
                Writer input = peer.outputWriter()) {
            assertThat(output.readLine()).as(Files.readString(errors)).isEqualTo("written");
            for (DataType type : List.of(DataType.FLOAT16, DataType.BFLOAT16, DataType.FLOAT32, DataType.FLOAT64)) {
                loadAndSave("values", LoadPlan.all().convert(type), type.name());
            }
            for (int ranks : new int[] {2, 4}) {
                IntStream.range(0, ranks)
                        .parallel()
                        .forEach(rank -> loadAndSave("model", plan(rank, ranks), rank + "-of-" + ranks));
            }
            input.append('\n').flush();
            assertThat(output.readLine()).as(Files.readString(errors)).isEqualTo(String.valueOf(9 * 4 + 6 * (2 + 4)));
        } finally {
            peer.destroyForcibly();
        }
    }

    private static LoadPlan plan(int rank, int ranks) {
        LoadPlan plan = LoadPlan.all()
                .split(List.of("embed", "up", "heads")::contains, 0, rank, ranks)
                .split("down"::equals, 1, rank, ranks)
                .split("experts"::equals, 2, rank, ranks);
        return ranks == 4 ? plan.convert(DataType.FLOAT32) : plan;
    }

    private void loadAndSave(String from, LoadPlan plan, String to) {
        try (Weights weights = checkpoints.load(folder.resolve(from + ".safetensors"), device, plan)) {
            checkpoints.save(folder.resolve(to + ".safetensors"), weights.tensors(), Map.of());
        }
    }
}
