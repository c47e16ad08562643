package dev.hotbay.itests.packaging;

import dev.hotbay.Hotbay;
import org.springframework.boot.SpringApplication;
import org.springframework.context.annotation.Bean;

/** The program as a Spring Boot application, whose context owns Hotbay. */
public class BootProgram {
    @Bean
    Hotbay hotbay() {
        return Hotbay.start();
    }

    public static void main(String[] arguments) {
        try (var context = SpringApplication.run(BootProgram.class, "--spring.main.banner-mode=off")) {
            Program.work(context.getBean(Hotbay.class));
        }
    }
}
