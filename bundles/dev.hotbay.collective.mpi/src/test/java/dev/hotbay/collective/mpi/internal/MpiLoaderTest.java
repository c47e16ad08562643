package dev.hotbay.collective.mpi.internal;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.hotbay.core.UnavailableException;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MpiLoaderTest {
    private static final Map<String, String> HYDRA = Map.of("PMI_RANK", "0");

    @Test
    void theLauncherChoosesTheLibrary() {
        assertThat(MpiLoader.filesFor(Map.of("OMPI_COMM_WORLD_SIZE", "2", "PMIX_RANK", "0")))
                .containsExactly("libmpi.so.40");
        assertThat(MpiLoader.filesFor(HYDRA)).containsExactly("libmpich.so.12", "libmpi.so.12");
    }

    @Test
    void withoutALauncherItSaysHowToStartOne() {
        assertThatThrownBy(() -> MpiLoader.load("", Map.of("RANK", "0")))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("Start it with mpirun");
    }

    @Test
    void aMissingLibraryNamesTheSetting() {
        assertThatThrownBy(() -> MpiLoader.load("/nowhere/libmpi.so", HYDRA))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContainingAll("/nowhere/libmpi.so was not found", "collective.mpi.library");
    }

    @Test
    void aLibraryThatIsNoMpiIsRefused() {
        assertThatThrownBy(() -> MpiLoader.load("libm.so.6", HYDRA))
                .isInstanceOf(UnavailableException.class)
                .hasMessageContaining("has no symbol MPI_");
    }
}
