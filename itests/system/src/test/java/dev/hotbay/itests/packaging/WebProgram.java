package dev.hotbay.itests.packaging;

import dev.hotbay.Hotbay;
import jakarta.servlet.ServletContextEvent;
import jakarta.servlet.ServletContextListener;

/** The program as a web application. */
public final class WebProgram implements ServletContextListener {
    private Hotbay hotbay;

    @Override
    public void contextInitialized(ServletContextEvent event) {
        hotbay = Hotbay.start();
        Program.work(hotbay);
    }

    @Override
    public void contextDestroyed(ServletContextEvent event) {
        hotbay.close();
    }
}
