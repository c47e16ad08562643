package dev.hotbay.monitor.internal;

import dev.hotbay.core.Health.Finding;
import dev.hotbay.core.Health.Level;
import dev.hotbay.core.Status;
import dev.hotbay.core.StatusSource;
import dev.hotbay.model.ModelStats;
import dev.hotbay.model.Models;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Reference;
import org.osgi.service.component.annotations.ReferenceCardinality;

/** Warns of a model whose swap or reload failed, and of a deployed file that does not serve. Eviction is normal. */
@Component(service = ModelHealth.class)
public final class ModelHealth {
    @Reference(cardinality = ReferenceCardinality.OPTIONAL)
    private volatile @Nullable Models models;

    @Reference
    private volatile List<StatusSource> sources = List.of();

    List<Finding> check() {
        var findings = new Findings("models");
        Models service = models;
        List<ModelStats> open = service == null ? List.of() : service.list();
        List<Status> status =
                sources.stream().flatMap(source -> source.status().stream()).toList();
        if (!open.isEmpty() && status.stream().noneMatch(each -> each.role().equals("engine") && each.available())) {
            findings.add(Level.TEMPORARILY_UNAVAILABLE, "Models are open, and no engine serves. Install one.");
        }
        open.forEach(model -> model.problem().ifPresent(why -> findings.add(Level.WARN, model.name() + ": " + why)));
        status.stream()
                .filter(each -> each.role().equals("model") && !each.available())
                .forEach(each -> findings.add(Level.WARN, each.kind() + " is not deployed: " + each.detail()));
        long loaded = open.stream().filter(model -> model.engine().isPresent()).count();
        findings.add(Level.OK, "Models open: " + open.size() + ", of which loaded: " + loaded + ".");
        return findings.list();
    }
}
