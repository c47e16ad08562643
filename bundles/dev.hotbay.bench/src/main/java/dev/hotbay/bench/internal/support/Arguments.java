package dev.hotbay.bench.internal.support;

import java.util.List;
import java.util.Optional;

/** Words of the form {@code name=value}, as the launcher gives them to a run, and a run to its workers. */
public record Arguments(List<String> words) {
    public List<String> all(String name) {
        return words.stream()
                .filter(word -> word.startsWith(name + "="))
                .map(word -> word.substring(name.length() + 1))
                .toList();
    }

    public Optional<String> find(String name) {
        return all(name).stream().findFirst();
    }

    public String text(String name) {
        return find(name).orElseThrow(() -> new IllegalStateException("The argument " + name + " is missing."));
    }

    public long number(String name) {
        return Long.parseLong(text(name));
    }

    public boolean flag(String name) {
        return find(name).filter("true"::equals).isPresent();
    }
}
