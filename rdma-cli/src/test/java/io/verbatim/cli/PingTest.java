package io.verbatim.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.StringWriter;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(60)
class PingTest {
    private final CompletableFuture<String> address = new CompletableFuture<>();

    @Test
    void aServerEchoesEachPingOfAnotherProvider() throws Exception {
        CompletableFuture<Run> server = serve("--count 5");

        Run client = Run.of("ping --provider mlx5 --backend emulated --count 5 --size 65535 --json " + address.get());

        assertThat(client.status()).as(client.err()).isZero();
        assertThat(client.json().get("pings").asInt()).isEqualTo(5);
        assertThat(server.get().out()).contains("served 5 pings");
    }

    @Test
    void aServerRefusesAPingLargerThanItsBuffer() throws Exception {
        CompletableFuture<Run> server = serve("--size 64");

        Run client = Run.of("ping --provider sim --size 65 " + address.get());

        assertThat(client.status()).isEqualTo(Main.FAILURE);
        assertThat(server.get().err()).contains("65 bytes", "Raise --size");
    }

    private CompletableFuture<Run> serve(String options) {
        StringWriter out = new StringWriter() {
            @Override
            public void flush() {
                Matcher listening = Pattern.compile("Listening at (\\S+) ").matcher(toString());
                if (listening.find()) {
                    address.complete(listening.group(1));
                }
            }
        };
        return CompletableFuture.supplyAsync(() -> Run.of("ping --provider sim --listen 127.0.0.1:0 " + options, out),
                task -> Thread.ofPlatform().daemon().start(task));
    }
}
