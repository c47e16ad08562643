package com.example.embeddings;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import dev.hotbay.Hotbay;
import dev.hotbay.device.Devices;
import dev.hotbay.model.Model;
import dev.hotbay.model.Models;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.osgi.framework.FrameworkUtil;
import org.osgi.service.cm.ConfigurationAdmin;

/** Hotbay.start() runs the bundle, as it is on the class path and has components. The test is its deploy folder. */
class EmbeddingServerTest {
    private static final Path FILE = Path.of("target/all-minilm-l6-v2.onnx");
    private static final HttpClient CLIENT =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    private static Hotbay hotbay;
    private static Model model;
    private static URI address;

    @BeforeAll
    static void start() throws Exception {
        int port;
        try (ServerSocket free = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
            port = free.getLocalPort();
        }
        address = new URI("http", null, InetAddress.getLoopbackAddress().getHostAddress(), port, "/embed", null, null);
        hotbay = Hotbay.start();
        hotbay.service(ConfigurationAdmin.class)
                .getConfiguration("embeddings", "?")
                .update(FrameworkUtil.asDictionary(Map.of("port", port)));
        model = hotbay.service(Models.class)
                .open(FILE, hotbay.service(Devices.class).preferred());
        hotbay.context()
                .registerService(Model.class, model, FrameworkUtil.asDictionary(Map.of(Model.NAME, model.name())));
        await().atMost(Duration.ofMinutes(1)).ignoreExceptions().until(() -> post("").statusCode() == 200);
    }

    @AfterAll
    static void stop() {
        CLIENT.close();
        model.close();
        hotbay.close();
    }

    @Test
    void similarSentencesComeOutNearer() throws Exception {
        List<double[]> vectors = embed("""
                A man is playing a guitar.
                Someone performs music on a stringed instrument.
                Shares fell sharply on Monday.
                The stock market dropped at the start of the week.
                """);

        assertThat(vectors).hasSize(4).allSatisfy(vector -> {
            assertThat(vector).hasSize(384);
            assertThat(cosine(vector, vector)).isCloseTo(1, within(1e-5));
        });
        for (int one = 0; one < 4; one++) {
            double alike = cosine(vectors.get(one), vectors.get(one ^ 1));
            assertThat(alike).isGreaterThan(cosine(vectors.get(one), vectors.get(one ^ 2)) + 0.25);
            assertThat(alike).isGreaterThan(cosine(vectors.get(one), vectors.get(one ^ 3)) + 0.25);
        }
    }

    @Test
    void requestsAreAnsweredDuringASwap() throws Exception {
        double[] before = embed("No request fails.").getFirst();

        var swap = model.replace(FILE);
        do {
            assertThat(embed("No request fails.").getFirst()).containsExactly(before, within(1e-5));
        } while (!swap.isDone());

        swap.await();
        assertThat(model.stats().generation()).isEqualTo(2);
    }

    @Test
    void inputIsBounded() throws Exception {
        assertThat(post("word ".repeat(254)).statusCode()).isEqualTo(200);
        for (String large : List.of("word ".repeat(255), "a\n".repeat(65), " ".repeat(65_537))) {
            assertThat(post(large).statusCode()).isEqualTo(413);
        }
        assertThat(post(new byte[] {(byte) 0xFF}).statusCode()).isEqualTo(400);
    }

    /** The ids are those of Hugging Face's tokenizers library. */
    @Test
    void theTokenizerSplitsAsBertDoes() throws IOException {
        try (InputStream json = getClass().getResourceAsStream("/all-minilm-l6-v2-tokenizer.json")) {
            assertThat(new WordPiece(json).encode("Héllo, unaffable\tWORLD! 中国 $3.50 🙂"))
                    .containsExactly(
                            101, 7592, 1010, 14477, 20961, 3468, 2088, 999, 1746, 1799, 1002, 1017, 1012, 2753, 100,
                            102);
        }
    }

    private static List<double[]> embed(String lines) throws Exception {
        return post(lines)
                .body()
                .lines()
                .map(line -> Arrays.stream(line.replaceAll("\\[|],?", "").split(","))
                        .mapToDouble(Double::parseDouble)
                        .toArray())
                .toList();
    }

    private static HttpResponse<String> post(String body) throws Exception {
        return post(body.getBytes(UTF_8));
    }

    private static HttpResponse<String> post(byte[] body) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(address)
                .POST(HttpRequest.BodyPublishers.ofByteArray(body))
                .build();
        return CLIENT.send(request, HttpResponse.BodyHandlers.ofString());
    }

    private static double cosine(double[] a, double[] b) {
        return IntStream.range(0, a.length).mapToDouble(at -> a[at] * b[at]).sum();
    }
}
