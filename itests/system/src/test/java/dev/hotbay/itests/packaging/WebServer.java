package dev.hotbay.itests.packaging;

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.catalina.Context;
import org.apache.catalina.core.StandardHost;
import org.apache.catalina.startup.Tomcat;

/** Tomcat without a connector. It deploys and undeploys a WAR, first as the archive that it is, and then unpacked. */
public final class WebServer {
    private WebServer() {}

    public static void main(String[] arguments) throws Exception {
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(
                Files.createDirectories(Path.of("tomcat/webapps")).getParent().toString());
        tomcat.setAddDefaultWebXmlToWebapp(false);
        StandardHost host = (StandardHost) tomcat.getHost();
        tomcat.start();
        deploy(tomcat, arguments[0], false);
        deploy(tomcat, arguments[0], true);
        for (int tries = 0; tries < 100 && host.findReloadedContextMemoryLeaks().length > 0; tries++) {
            Thread.sleep(50);
        }
        System.out.println(host.findReloadedContextMemoryLeaks().length + " class loaders leaked");
        tomcat.stop();
    }

    private static void deploy(Tomcat tomcat, String war, boolean unpack) {
        ((StandardHost) tomcat.getHost()).setUnpackWARs(unpack);
        Context application = tomcat.addWebapp("/app", war);
        tomcat.getHost().removeChild(application);
    }
}
