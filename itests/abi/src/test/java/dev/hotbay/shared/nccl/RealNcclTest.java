package dev.hotbay.shared.nccl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.abi.Tools;
import dev.hotbay.collective.CollectiveException;
import dev.hotbay.ffm.NativeLibrary;
import org.junit.jupiter.api.Test;

/** With no device the product never reaches NCCL, so this calls its binding directly. */
class RealNcclTest {
    @Test
    void givesItsVersionAndRefusesToJoinWithoutADevice() {
        NativeLibrary library =
                NativeLibrary.open(Tools.realLibrary("nccl/lib/libnccl.so.2").toString());
        NcclLibrary nccl = new NcclLibrary("NCCL", library);
        assertThat(nccl.version()).isEqualTo("2.32.3");

        Tools.assumeNoGpu();
        assertThatThrownBy(() -> nccl.startJoining(1, nccl.uniqueId(), 0))
                .isInstanceOf(CollectiveException.class)
                .hasMessageContainingAll("failed in NCCL with code 1", "Check the device and its driver");
    }
}
