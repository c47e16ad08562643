package dev.hotbay.driver.host.internal;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SystemMemoryTest {
    @TempDir
    Path root;

    @BeforeEach
    void machine() throws IOException {
        write("proc/meminfo", "MemTotal:       1000 kB\nMemFree:  10 kB\nMemAvailable:    800 kB\n");
    }

    @Test
    void withoutALimitTheMachinesFiguresCount() throws IOException {
        write("sys/fs/cgroup/memory.stat", "anon 1000\n");
        assertThat(new SystemMemory(root, 1_024_000).free()).isEqualTo(819_200);
    }

    @Test
    void aContainersLimitCountsAndItsPageCacheDoesNot() throws IOException {
        write("sys/fs/cgroup/memory.stat", "anon_thp 7\nanon 100000\nfile 390000\n");
        assertThat(new SystemMemory(root, 500_000).free()).isEqualTo(400_000);
    }

    @Test
    void theFirstVersionOfControlGroupsIsReadToo() throws IOException {
        write("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 100000\n");
        assertThat(new SystemMemory(root, 300_000).free()).isEqualTo(200_000);
    }

    @Test
    void thisMachineHasRoomForItsHeapAndSomeMemoryFree() {
        SystemMemory memory = new SystemMemory();
        assertThat(memory.total()).isGreaterThan(Runtime.getRuntime().totalMemory());
        assertThat(memory.free()).isBetween(1L, memory.total());
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
    }
}
