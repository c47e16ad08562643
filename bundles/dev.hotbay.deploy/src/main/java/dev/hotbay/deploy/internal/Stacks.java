package dev.hotbay.deploy.internal;

import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Which bundles belong with each of Hotbay's drivers. */
final class Stacks {
    private static final Map<String, List<String>> COMPANIONS = Map.of(
            "dev.hotbay.driver.cuda", List.of("dev.hotbay.collective.nccl", "dev.hotbay.storage.cufile"),
            "dev.hotbay.driver.rocm", List.of("dev.hotbay.collective.rccl", "dev.hotbay.storage.hipfile"),
            "dev.hotbay.driver.ascend", List.of("dev.hotbay.collective.hccl"));

    private Stacks() {}

    static List<String> missing(String driver, Predicate<String> isPresent) {
        return COMPANIONS.getOrDefault(driver, List.of()).stream()
                .filter(isPresent.negate())
                .toList();
    }

    static List<String> driversOf(String provider) {
        return COMPANIONS.keySet().stream()
                .filter(driver -> COMPANIONS.getOrDefault(driver, List.of()).contains(provider))
                .toList();
    }
}
