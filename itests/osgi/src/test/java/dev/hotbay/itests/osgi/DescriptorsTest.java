package dev.hotbay.itests.osgi;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.Test;
import org.w3c.dom.Element;
import org.w3c.dom.NodeList;

/** What the bundles say about themselves: to Metatype, in the manual, and to a resolver. */
public class DescriptorsTest {
    @Test
    public void everySettingIsDescribedAndIsInTheManualWithItsDefault() throws Exception {
        Set<String> declared = new TreeSet<>();
        for (Path jar : bundles()) {
            for (Element metatype : documents(jar, "OSGI-INF/metatype/")) {
                for (Element setting : elements(metatype, "AD")) {
                    String name = jar.getFileName().toString().replaceAll("^dev\\.hotbay\\.|-\\d.*", "") + "."
                            + setting.getAttribute("id");
                    assertThat(setting.getAttribute("description")).as(name).isNotBlank();
                    declared.add(name + "="
                            + setting.getAttribute("default").replace("\\", "").toLowerCase(Locale.ROOT));
                }
            }
        }
        Set<String> documented = new TreeSet<>();
        Pattern.compile("(?m)^\\| `([a-z.]+\\.[a-z_]+)` \\| (?:`(.*?)`)?")
                .matcher(Files.readString(Jars.root().resolve("docs/settings.md")))
                .results()
                .forEach(row -> documented.add(
                        row.group(1) + "=" + Objects.toString(row.group(2), "").toLowerCase(Locale.ROOT)));
        assertThat(documented).isNotEmpty().containsExactlyElementsOf(declared);
    }

    @Test
    public void everyConfigurableComponentHasMetatypeUnderItsBundlesName() throws Exception {
        for (Path jar : bundles()) {
            Set<String> pids = new TreeSet<>();
            Set<String> designated = new TreeSet<>();
            for (Element document : documents(jar, "OSGI-INF/")) {
                pids.add(document.getAttribute("configuration-pid"));
                elements(document, "Designate").forEach(designate -> designated.add(designate.getAttribute("pid")));
            }
            pids.remove("");
            assertThat(designated)
                    .as("%s", jar)
                    .isEqualTo(pids)
                    .isSubsetOf(jar.getFileName().toString().replaceAll("^dev\\.|-\\d.*", ""));
        }
    }

    @Test
    public void theIndexLetsAResolverPickADriverByItsKind() throws Exception {
        Path repository = Jars.root().resolve("features/target/repository");
        Element index = parse(Files.readAllBytes(repository.resolve("index.xml")));
        Map<String, String> drivers = new HashMap<>();
        for (Element resource : elements(index, "resource")) {
            String url = attribute(resource, "osgi.content", "url").orElseThrow();
            attribute(resource, "dev.hotbay.driver", "kind").ifPresent(kind -> drivers.put(kind, url));
        }
        for (Vendor vendor : Vendor.values()) {
            assertThat(drivers.get(vendor.kind())).as(vendor.kind()).contains(vendor.driver());
            assertThat(repository.resolve(drivers.get(vendor.kind()))).isRegularFile();
        }
    }

    private static Optional<String> attribute(Element resource, String namespace, String name) {
        return elements(resource, "capability").stream()
                .filter(capability -> capability.getAttribute("namespace").equals(namespace))
                .flatMap(capability -> elements(capability, "attribute").stream())
                .filter(attribute -> attribute.getAttribute("name").equals(name))
                .map(attribute -> attribute.getAttribute("value"))
                .findFirst();
    }

    private static List<Path> bundles() {
        return Jars.classPath()
                .filter(jar -> jar.getFileName().toString().startsWith("dev.hotbay."))
                .toList();
    }

    private static List<Element> documents(Path path, String folder) throws Exception {
        List<Element> documents = new ArrayList<>();
        try (var jar = new JarFile(path.toFile())) {
            for (JarEntry entry : Collections.list(jar.entries())) {
                if (entry.getName().startsWith(folder) && entry.getName().endsWith(".xml")) {
                    documents.add(parse(jar.getInputStream(entry).readAllBytes()));
                }
            }
        }
        return documents;
    }

    private static Element parse(byte[] xml) throws Exception {
        return DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(new ByteArrayInputStream(xml))
                .getDocumentElement();
    }

    private static List<Element> elements(Element parent, String tag) {
        NodeList nodes = parent.getElementsByTagName(tag);
        return IntStream.range(0, nodes.getLength())
                .mapToObj(i -> (Element) nodes.item(i))
                .toList();
    }
}
