package dev.hotbay.itests.repository;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.xml.parsers.DocumentBuilderFactory;
import javax.xml.xpath.XPathExpressionException;
import javax.xml.xpath.XPathFactory;
import javax.xml.xpath.XPathNodes;
import org.w3c.dom.Document;

/** The modules of the checkout, as their poms describe them. */
final class Poms {
    static final Path ROOT = Path.of(System.getProperty("hotbay.root"));

    private Poms() {}

    static List<Pom> all() throws Exception {
        List<Pom> poms = new ArrayList<>();
        add(ROOT, poms);
        return poms;
    }

    private static void add(Path folder, List<Pom> poms) throws Exception {
        Pom pom = new Pom(
                folder,
                DocumentBuilderFactory.newInstance()
                        .newDocumentBuilder()
                        .parse(folder.resolve("pom.xml").toFile()));
        poms.add(pom);
        for (String module : pom.texts("modules/module")) {
            add(folder.resolve(module), poms);
        }
    }

    record Pom(Path folder, Document document) {
        String name() {
            return texts("artifactId").getFirst();
        }

        List<String> texts(String path) {
            try {
                List<String> texts = new ArrayList<>();
                XPathFactory.newInstance()
                        .newXPath()
                        .evaluateExpression("/project/" + path, document, XPathNodes.class)
                        .forEach(node -> texts.add(node.getTextContent()));
                return texts;
            } catch (XPathExpressionException e) {
                throw new IllegalArgumentException(path, e);
            }
        }
    }
}
