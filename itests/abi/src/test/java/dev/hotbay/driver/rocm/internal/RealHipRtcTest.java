package dev.hotbay.driver.rocm.internal;

import dev.hotbay.abi.CompilerExpectations;
import dev.hotbay.abi.Tools;
import java.io.IOException;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** AMD's own compiler, which needs no GPU. */
class RealHipRtcTest {
    @Test
    void compilesTheKitToACodeObject() throws IOException {
        HipCompiler compiler =
                HipCompiler.find(Optional.empty(), Optional.of(Tools.realLibrary("hip/lib/libamdhip64.so.6")));
        CompilerExpectations.areMetBy((source, options) -> compiler.compile(source, options, "gfx90a:sramecc+:xnack-"));
    }
}
