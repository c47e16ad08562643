package dev.hotbay.model.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.hotbay.core.Lease;
import dev.hotbay.device.Device;
import dev.hotbay.model.Model;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.internal.deploy.Deployments;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

class DeploymentTest extends ModelFixture {
    private final List<Model> published = new CopyOnWriteArrayList<>();

    @Test
    void aFileServesOnceItIsWholeAndFollowsItsExternalData() {
        try (var deployments = new Deployments(models, () -> device, this::publish)) {
            Path file = write("ranker.add", "1 8 data");
            deployments.add(file);
            until(() -> deployments.status().toString().contains("data does not exist"));
            write("data", "5 0");
            until(() -> published.size() == 1);
            Model model = published.getFirst();
            model.close();
            assertThat(model.name()).isEqualTo("ranker");
            assertThat(addend(model)).isEqualTo(5);

            write("data", "66 0");
            until(() -> addend(model) == 66);
            write("ranker.add", "7");
            until(() -> deployments.status().toString().contains("goes on serving"));
            assertThat(addend(model)).isEqualTo(66);
            write("ranker.add", "7 8");
            until(() -> addend(model) == 7 && deployments.status().isEmpty());

            deployments.remove(file);
            until(() -> published.isEmpty() && models.list().isEmpty());
        }
    }

    @Test
    void aModelMovesToADefaultDeviceThatComesLater() {
        Device later = stub(
                Device.class,
                (_, method, arguments) -> method.getName().equals("id") ? "late:0" : method.invoke(device, arguments));
        var preferred = new AtomicReference<>(device);
        try (var deployments = new Deployments(models, preferred::get, this::publish)) {
            deployments.add(file(1));
            until(() -> published.size() == 1);
            preferred.set(later);
            until(() -> models.list().stream().map(ModelStats::device).toList().equals(List.of("late:0")));
            assertThat(published).hasSize(1);
        }
    }

    private Lease publish(Model model) {
        published.add(model);
        return Lease.of(() -> published.remove(model));
    }
}
