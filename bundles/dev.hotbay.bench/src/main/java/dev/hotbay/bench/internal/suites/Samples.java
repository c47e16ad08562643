package dev.hotbay.bench.internal.suites;

import dev.hotbay.bench.internal.report.Figure;
import dev.hotbay.bench.internal.report.Side;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The lines that workers and peers have printed, gathered over all their runs. The note {@code absent} says why some
 * figures are missing.
 */
final class Samples {
    private final Map<String, List<Double>> micros = new HashMap<>();
    private final Map<String, List<Double>> heapBytes = new HashMap<>();
    private final Map<String, String> notes = new HashMap<>();
    private String absence = "";

    Samples read(String output) {
        for (String line : output.lines().toList()) {
            String[] words = line.split(" ", line.startsWith("note ") ? 3 : 4);
            if (words[0].equals("note")) {
                notes.put(words[1], words[2]);
                absence = notes.getOrDefault("absent", absence);
            } else if (words[0].equals("sample")) {
                add(words[1], Double.parseDouble(words[2]));
                if (words.length > 3) {
                    heapBytes.computeIfAbsent(words[1], _ -> new ArrayList<>()).add(Double.parseDouble(words[3]));
                }
            }
        }
        return this;
    }

    /** Adds a run, unless an earlier one failed. One that fails leaves no figure, and its cases get the reason. */
    Samples tryRead(Source source) throws InterruptedException {
        try {
            return absence.isEmpty() ? read(source.run()) : this;
        } catch (IOException e) {
            micros.clear();
            absence = String.valueOf(e.getMessage());
            return this;
        }
    }

    /** Gives the reason for whatever figures are missing. */
    Samples orAbsent(String why) {
        absence = why;
        return this;
    }

    void add(String key, double value) {
        micros.computeIfAbsent(key, _ -> new ArrayList<>()).add(value);
    }

    Set<String> keys() {
        return micros.keySet();
    }

    String note(String key, String otherwise) {
        return notes.getOrDefault(key, otherwise);
    }

    Side side(String key, String name) {
        List<Double> values = micros.get(key);
        return values == null
                ? Side.absent(name, absence)
                : new Side(name, Figure.of(values, heapBytes.getOrDefault(key, List.of())), "");
    }

    Side hotbay(String key) {
        return side(key, "Hotbay");
    }

    interface Source {
        /** Returns its output, or throws why there is none. */
        String run() throws IOException, InterruptedException;
    }
}
