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

    private SystemMemory memory;

    @BeforeEach
    void machine() throws IOException {
        write("proc/meminfo", "MemTotal:       1000 kB\nMemFree:  10 kB\nMemAvailable:    800 kB\n");
        memory = new SystemMemory(root.toFile());
    }

    @Test
    void withoutALimitTheMachinesFiguresCount() throws IOException {
        write("sys/fs/cgroup/memory.max", "max\n");
        write("sys/fs/cgroup/memory.stat", "anon 1000\n");
        assertThat(memory.total()).isEqualTo(1_024_000);
        assertThat(memory.free()).isEqualTo(819_200);
    }

    @Test
    void aContainersLimitCountsAndItsPageCacheDoesNot() throws IOException {
        write("sys/fs/cgroup/memory.max", "500000\n");
        write("sys/fs/cgroup/memory.stat", "anon_thp 7\nanon 100000\nfile 390000\n");
        assertThat(memory.total()).isEqualTo(500_000);
        assertThat(memory.free()).isEqualTo(400_000);
    }

    @Test
    void theFirstVersionOfControlGroupsIsReadToo() throws IOException {
        write("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000\n");
        write("sys/fs/cgroup/memory/memory.stat", "rss 1\ntotal_rss 100000\n");
        assertThat(memory.total()).isEqualTo(300_000);
        assertThat(memory.free()).isEqualTo(200_000);
    }

    private void write(String file, String text) throws IOException {
        Files.createDirectories(root.resolve(file).getParent());
        Files.writeString(root.resolve(file), text);
    }
}
