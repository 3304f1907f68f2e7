package io.verbatim.oracle.judge;

import io.verbatim.oracle.kernel.StandIn;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** The vendor oracle as a child process, fed one scenario line at a time. */
public final class StockDriver implements AutoCloseable {
    /** Generous, since the first run compiles the oracle. */
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    private final Process process;
    private final PrintWriter input;
    private final BlockingQueue<Optional<String>> output = new LinkedBlockingQueue<>();
    private final List<String> trace = new ArrayList<>();
    private final List<String> errors = Collections.synchronizedList(new ArrayList<>());
    private final Thread errorReader;

    /** Starts it; {@code launcher} is the path of {@code tools/vendor-oracle/run}. */
    public StockDriver(Path launcher, StandIn device, String... mode) {
        List<String> command = new ArrayList<>(List.of(launcher.toString()));
        command.addAll(List.of(mode));
        command.addAll(device.arguments());
        try {
            process = new ProcessBuilder(command).start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        input = new PrintWriter(process.outputWriter(StandardCharsets.UTF_8));
        errorReader = Thread.ofPlatform().daemon().start(
                () -> process.errorReader(StandardCharsets.UTF_8).lines().forEach(errors::add));
        Thread.ofPlatform().daemon().start(() -> {
            try {
                process.inputReader(StandardCharsets.UTF_8).lines().forEach(line -> output.add(Optional.of(line)));
            } finally {
                output.add(Optional.empty());
            }
        });
    }

    public void send(String line) {
        input.println(line);
    }

    /** Waits for the next line of the trace. */
    public String next() {
        return nextOrEnd().orElseThrow(() -> failure("ended early"));
    }

    /** Ends the scenario, and returns the whole trace. */
    public List<String> finish() {
        input.close();
        while (nextOrEnd().isPresent()) {
            // The line is now in the trace.
        }
        if (process.onExit().join().exitValue() != 0) {
            throw failure("failed");
        }
        return trace;
    }

    private Optional<String> nextOrEnd() {
        input.flush();
        try {
            Optional<String> line = Objects.requireNonNullElseGet(
                    output.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS), () -> {
                        throw failure("stopped answering");
                    });
            line.ifPresent(trace::add);
            return line;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("Interrupted while waiting for the vendor oracle", e);
        }
    }

    private IllegalStateException failure(String what) {
        try {
            errorReader.join(Duration.ofSeconds(1));
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
        return new IllegalStateException("The vendor oracle " + what + " after:\n"
                + String.join("\n", trace.subList(Math.max(0, trace.size() - 3), trace.size())) + "\n"
                + String.join("\n", List.copyOf(errors)));
    }

    /** The oracle ends when its input does, and cuts short any command that hangs. */
    @Override
    public void close() {
        input.close();
    }
}
