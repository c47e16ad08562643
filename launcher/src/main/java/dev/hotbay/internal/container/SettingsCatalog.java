package dev.hotbay.internal.container;

import dev.hotbay.shared.text.Text;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import javax.xml.stream.XMLInputFactory;
import javax.xml.stream.XMLStreamConstants;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamReader;
import org.osgi.framework.Bundle;

/** The settings that installed bundles declare, read from their Metatype files before any of them starts. */
final class SettingsCatalog {
    private final SortedMap<String, Setting> settings = new TreeMap<>();

    SettingsCatalog(List<Bundle> bundles) {
        for (Bundle bundle : bundles) {
            Enumeration<String> files = bundle.getEntryPaths("OSGI-INF/metatype");
            for (String file : files == null ? List.<String>of() : Collections.list(files)) {
                if (file.endsWith(".xml")) {
                    read(bundle.getEntry(file));
                }
            }
        }
    }

    /**
     * Turns what the user typed into the properties of each PID.
     *
     * @throws IllegalArgumentException for an unknown name, or a value of the wrong kind
     */
    Map<String, Map<String, Object>> byPid(Map<String, String> given) {
        Map<String, Map<String, Object>> configurations = new TreeMap<>();
        given.forEach((name, value) -> {
            Setting setting = named(name.strip().toLowerCase(Locale.ROOT));
            setting.check(value);
            configurations.computeIfAbsent(setting.pid(), _ -> new HashMap<>()).put(setting.key(), value);
        });
        return configurations;
    }

    private Setting named(String name) {
        Setting setting = settings.get(name);
        if (setting != null) {
            return setting;
        }
        String group = name.substring(0, name.lastIndexOf('.') + 1);
        List<String> neighbours = settings.keySet().stream()
                .filter(known -> known.startsWith(group))
                .toList();
        throw new IllegalArgumentException("Unknown setting \"%s\". Known settings: %s."
                .formatted(
                        Text.printable(name, 80),
                        String.join(", ", neighbours.isEmpty() ? settings.keySet() : neighbours)));
    }

    private void read(URL file) {
        XMLInputFactory factory = XMLInputFactory.newDefaultFactory();
        factory.setProperty(XMLInputFactory.SUPPORT_DTD, false);
        try (InputStream in = file.openStream()) {
            XMLStreamReader xml = factory.createXMLStreamReader(in);
            Map<String, String> defaults = new HashMap<>();
            while (xml.hasNext()) {
                if (xml.next() != XMLStreamConstants.START_ELEMENT) {
                    continue;
                }
                // bnd writes one file for each definition: its attributes, then the PIDs that use it.
                if (xml.getLocalName().equals("AD")) {
                    defaults.put(attribute(xml, "id"), attribute(xml, "default"));
                } else if (xml.getLocalName().equals("Designate")) {
                    declare(attribute(xml, "pid"), defaults);
                }
            }
        } catch (IOException | XMLStreamException e) {
            throw new IllegalStateException("Cannot read the settings that " + file + " declares", e);
        }
    }

    private void declare(String pid, Map<String, String> defaults) {
        if (pid.startsWith(Setting.PID_PREFIX)) {
            defaults.forEach((key, defaultValue) -> {
                Setting setting = new Setting(pid, key, defaultValue);
                settings.put(setting.name().toLowerCase(Locale.ROOT), setting);
            });
        }
    }

    private static String attribute(XMLStreamReader xml, String name) {
        return Objects.requireNonNullElse(xml.getAttributeValue(null, name), "");
    }
}
