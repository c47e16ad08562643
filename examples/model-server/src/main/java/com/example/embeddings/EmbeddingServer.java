package com.example.embeddings;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.hotbay.model.Model;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.stream.Collectors;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.ConfigurationPolicy;
import org.osgi.service.component.annotations.Deactivate;
import org.osgi.service.component.annotations.Reference;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Answers {@code POST /embed}, whose body has a sentence on each line, with a JSON array of their vectors. It listens
 * while the deploy folder has the model, and has no code for swapping that: overwrite the file.
 */
@Component(configurationPid = "embeddings", configurationPolicy = ConfigurationPolicy.REQUIRE)
public final class EmbeddingServer {
    private static final Logger LOG = LoggerFactory.getLogger(EmbeddingServer.class);
    private static final int MOST_BYTES = 64 << 10;
    private static final int MOST_SENTENCES = 64;
    private static final int MOST_TOKENS = 256;
    private static final int MOST_REQUESTS = 32;

    private final WordPiece tokenizer;
    private final Embedder embedder;
    private final Semaphore admitted = new Semaphore(MOST_REQUESTS);
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final HttpServer server;

    /** The keys of {@code embeddings.cfg}. */
    public @interface Config {
        int port() default 8384;
    }

    @Activate
    public EmbeddingServer(
            @Reference(name = "model", target = "(model.name=all-minilm-l6-v2)") Model model, Config config)
            throws IOException {
        try (InputStream json = EmbeddingServer.class.getResourceAsStream("/all-minilm-l6-v2-tokenizer.json")) {
            tokenizer = new WordPiece(Objects.requireNonNull(json));
        }
        embedder = new Embedder(model);
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), config.port()), 0);
        server.createContext("/embed", this::handle);
        server.setExecutor(threads);
        server.start();
        LOG.info(
                "Listening on port {} of the loopback interface",
                server.getAddress().getPort());
    }

    /** Lets the requests under way end. */
    @Deactivate
    void stop() {
        server.stop(5);
        threads.close();
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Reply reply;
            if (!exchange.getRequestMethod().equals("POST")) {
                exchange.getResponseHeaders().set("Allow", "POST");
                reply = new Reply(405, "POST the sentences, one on each line.");
            } else {
                reply = admit(exchange.getRequestBody().readNBytes(MOST_BYTES + 1));
            }
            byte[] body = (reply.text() + "\n").getBytes(UTF_8);
            exchange.getResponseHeaders()
                    .set("Content-Type", reply.status() == 200 ? "application/json" : "text/plain");
            exchange.sendResponseHeaders(reply.status(), body.length);
            exchange.getResponseBody().write(body);
        }
    }

    private Reply admit(byte[] body) {
        if (body.length > MOST_BYTES) {
            return new Reply(413, "Send at most " + MOST_BYTES + " bytes.");
        }
        if (!admitted.tryAcquire()) {
            return new Reply(503, "Too many requests are under way. Try again.");
        }
        try {
            return answer(UTF_8.newDecoder()
                    .decode(ByteBuffer.wrap(body))
                    .toString()
                    .lines()
                    .toList());
        } catch (CharacterCodingException _) {
            return new Reply(400, "Send the text as UTF-8.");
        } catch (RuntimeException e) {
            LOG.warn("A request failed: {}", e.getMessage());
            return new Reply(500, "The model failed. See the server's log.");
        } finally {
            admitted.release();
        }
    }

    private Reply answer(List<String> sentences) {
        if (sentences.size() > MOST_SENTENCES) {
            return new Reply(413, "Send at most " + MOST_SENTENCES + " lines.");
        }
        List<long[]> encoded = sentences.stream().map(tokenizer::encode).toList();
        if (encoded.stream().anyMatch(tokens -> tokens.length > MOST_TOKENS)) {
            return new Reply(413, "A line has more than " + MOST_TOKENS + " tokens. Split it.");
        }
        return new Reply(
                200,
                encoded.stream()
                        .map(embedder::embed)
                        .map(Arrays::toString)
                        .collect(Collectors.joining(",\n", "[", "]")));
    }

    private record Reply(int status, String text) {}
}
