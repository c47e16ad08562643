package dev.hotbay.driver.cuda.internal;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;

class CudaDriverTest {
    private final CudaDriver driver = new CudaDriver(Map.of("library", "/first/libcuda.so.1"));

    @Test
    void aNewPathIsTriedAtTheNextLook() {
        assertThatThrownBy(driver::devices).hasMessageStartingWith("/first/libcuda.so.1 was not found.");
        driver.modified(Map.of("library", "/second place/libcuda.so.1"));
        assertThatThrownBy(driver::devices).hasMessageStartingWith("/second place/libcuda.so.1 was not found.");
    }

    @Test
    void settingsWithAnUnknownKeyChangeNothing() {
        driver.modified(Map.of("library", "/second/libcuda.so.1", "libary", "x"));
        assertThatThrownBy(driver::devices).hasMessageStartingWith("/first/libcuda.so.1 was not found.");
    }
}
