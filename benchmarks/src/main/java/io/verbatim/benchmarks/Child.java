package io.verbatim.benchmarks;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A process that does not outlive this one, nor its time. Its standard error is kept to explain a failure. */
final class Child implements AutoCloseable {
    /** Far more than five rounds take. Killing a process that hangs ends the wait for its output. */
    private static final Duration LIFETIME = Duration.ofMinutes(10);

    final Process process;
    private final List<String> command;
    private final Path errors;
    private final Thread hook = new Thread(this::end);

    Child(List<String> command, Map<String, String> environment) throws IOException {
        this.command = command;
        errors = Files.createTempFile("compare", ".log");
        ProcessBuilder builder = new ProcessBuilder(command).redirectError(errors.toFile());
        builder.environment().putAll(environment);
        try {
            process = builder.start();
        } catch (IOException failure) {
            Files.delete(errors);
            throw failure;
        }
        Runtime.getRuntime().addShutdownHook(hook);
        CompletableFuture.delayedExecutor(LIFETIME.toSeconds(), TimeUnit.SECONDS).execute(process::destroyForcibly);
    }

    /** Waits for its end. */
    String output() throws IOException, InterruptedException {
        String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
        process.waitFor();
        return output;
    }

    IOException failure(String output) throws IOException {
        List<String> lines = (output + "\n" + Files.readString(errors)).strip().lines().toList();
        return new IOException(String.join(" ", command) + " failed: "
                + String.join(" ", lines.subList(Math.max(0, lines.size() - 2), lines.size())));
    }

    @Override
    public void close() {
        end();
        try {
            Runtime.getRuntime().removeShutdownHook(hook);
        } catch (IllegalStateException exiting) {
            // The hook does the same.
        }
    }

    /** Closes its standard input too. It waits, so that nothing disturbs the next measurement. */
    private void end() {
        process.destroy();
        process.onExit().completeOnTimeout(process, 10, TimeUnit.SECONDS).join().destroyForcibly();
        boolean _ = errors.toFile().delete();
    }
}
