package dev.hotbay.driver.cuda.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.abi.CompilerExpectations;
import dev.hotbay.abi.Tools;
import dev.hotbay.core.UnavailableException;
import dev.hotbay.shared.kernel.ImageFormat;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** NVIDIA's own compiler, which needs no GPU. */
class RealNvrtcTest {
    @Test
    void compilesTheKitToACubin() throws IOException {
        CudaCompiler compiler = compiler();
        CompilerExpectations.areMetBy((source, options) -> compiler.compile(source, options, 90));
    }

    @Test
    void givesPtxToANewerGpuAndRefusesOneThatItHasDropped() throws IOException {
        CudaCompiler compiler = compiler();
        byte[] ptx = compiler.compile(CompilerExpectations.kitSource(), List.of(), 990);
        ImageFormat.check(ptx, List.of(ImageFormat.PTX));
        assertThat(new String(ptx, StandardCharsets.UTF_8)).contains(".entry churn(");
        assertThatThrownBy(() -> compiler.compile("", List.of(), 61))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("sm_61", "driver.cuda.compiler");
    }

    private static CudaCompiler compiler() {
        return CudaCompiler.find(Optional.of(Tools.realLibrary("nvrtc/lib")), Optional.empty(), 13);
    }
}
