package dev.hotbay.abi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.device.CompilationException;
import dev.hotbay.shared.kernel.ImageFormat;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;

/** What NVRTC and hipRTC must both do with the kernels that Hotbay ships. */
public final class CompilerExpectations {
    private CompilerExpectations() {}

    public static String kitSource() throws IOException {
        return Files.readString(Tools.ROOT.resolve(
                "bundles/dev.hotbay.conformance/src/main/resources/dev/hotbay/conformance/internal/kernels.cl"));
    }

    public static void areMetBy(BiFunction<String, List<String>, byte[]> compiler) throws IOException {
        byte[] image = compiler.apply(kitSource(), List.of());
        assertThat(new String(image, StandardCharsets.ISO_8859_1))
                .contains("scale\0", "echo\0", "locate\0", "mirror\0", "churn\0");
        List<ImageFormat> elf = List.of(ImageFormat.ELF);
        ImageFormat.check(image, elf);
        for (int length = 0; length < image.length; length += 7) {
            byte[] start = Arrays.copyOf(image, length);
            assertThatIllegalArgumentException().isThrownBy(() -> ImageFormat.check(start, elf));
        }

        Path demo = Tools.ROOT.resolve("bundles/dev.hotbay.demo/src/main/resources/dev/hotbay/demo/internal/scale.cl");
        ImageFormat.check(compiler.apply(Files.readString(demo), List.of()), elf);

        // Such variables have sections far larger than the file.
        ImageFormat.check(compiler.apply("""
                __device__ int table[SIZE];
                extern "C" __global__ void sum(int *out) {
                    __shared__ int tile[8192];
                    tile[threadIdx.x] = table[*out];
                    __syncthreads();
                    *out = tile[*out];
                }""", List.of("-DSIZE=1000000")), elf);

        assertThatThrownBy(() -> compiler.apply("__global__ void k() { misspelt = 1; }", List.of()))
                .isInstanceOfSatisfying(
                        CompilationException.class,
                        failure -> assertThat(failure.log()).contains("misspelt"));
        assertThatThrownBy(() -> compiler.apply("", List.of("--no-such-option")))
                .isInstanceOf(CompilationException.class)
                .hasMessageContaining("no-such-option");
    }
}
