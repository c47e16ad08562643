package dev.hotbay.deploy.internal;

import dev.hotbay.shared.text.Text;
import dev.hotbay.shared.wiring.Unresolved;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import javax.xml.parsers.ParserConfigurationException;
import javax.xml.parsers.SAXParserFactory;
import org.osgi.framework.Bundle;
import org.xml.sax.SAXException;
import org.xml.sax.helpers.DefaultHandler;

/**
 * Checks the files that a bundle's {@code Service-Component} header names. Declarative Services only logs one that it
 * cannot read, so the bundle would be active and offer nothing.
 */
final class ComponentDescriptions {
    private ComponentDescriptions() {}

    /** Says what is wrong with them. Looking resolves the bundle, if it is not resolved. */
    static Optional<String> problem(Bundle bundle) {
        return Stream.of(Objects.toString(bundle.getHeaders("").get("Service-Component"), "")
                        .split(",", -1))
                .map(String::strip)
                .filter(path -> !path.isEmpty())
                .flatMap(path -> problem(bundle, path).map(why -> path + " " + why).stream())
                .findFirst()
                .map(why -> "%s cannot serve: its component description %s. Replace the file with a sound one."
                        .formatted(Unresolved.name(bundle), Text.printable(why)));
    }

    private static Optional<String> problem(Bundle bundle, String path) {
        int name = path.lastIndexOf('/') + 1;
        Enumeration<URL> found =
                bundle.findEntries(name == 0 ? "/" : path.substring(0, name), path.substring(name), false);
        List<URL> files = found == null ? List.of() : Collections.list(found);
        if (files.isEmpty() && !path.contains("*")) {
            return Optional.of("is missing");
        }
        for (URL file : files) {
            try (InputStream in = file.openStream()) {
                SAXParserFactory parsers = SAXParserFactory.newDefaultInstance();
                parsers.setFeature("http://apache.org/xml/features/nonvalidating/load-external-dtd", false);
                parsers.setFeature("http://xml.org/sax/features/external-general-entities", false);
                parsers.setFeature("http://xml.org/sax/features/external-parameter-entities", false);
                parsers.newSAXParser().parse(in, new DefaultHandler());
            } catch (IOException | SAXException | ParserConfigurationException e) {
                return Optional.of("cannot be read (" + e.getMessage() + ")");
            }
        }
        return Optional.empty();
    }
}
