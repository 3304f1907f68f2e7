package io.verbatim.system.local;

import static org.assertj.core.api.Assertions.assertThat;

import io.verbatim.QueuePair;
import io.verbatim.QueuePairAddress;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HexFormat;

/** A {@link ChildMain} in a JVM of its own, in which a restricted method would throw. */
final class Child implements AutoCloseable {
    private final Process process;

    Child(String description, Path folder) throws IOException {
        process = new ProcessBuilder(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "--illegal-native-access=deny",
                "-cp",
                System.getProperty("java.class.path"), ChildMain.class.getName(), description, folder.toString())
                .redirectErrorStream(true).start();
    }

    String ask(String command) throws IOException {
        tell(command);
        return answer();
    }

    void tell(String command) throws IOException {
        process.outputWriter().append(command).append('\n').flush();
    }

    String answer() throws IOException {
        StringBuilder noise = new StringBuilder();
        for (String line; (line = process.inputReader().readLine()) != null;) {
            if (line.startsWith(ChildMain.ANSWER)) {
                return line.substring(ChildMain.ANSWER.length());
            }
            noise.append('\n').append(line);
        }
        throw new AssertionError("The child ended:" + noise);
    }

    /** Returns the port. */
    int listen(int port) throws IOException {
        return Integer.parseInt(ask("listen " + port));
    }

    /** Gives a queue pair of the test a counterpart, which has one receive. */
    QueuePairAddress pair(QueuePair own) throws IOException {
        HexFormat hex = HexFormat.of();
        return QueuePairAddress
                .decode(hex.parseHex(ask("pair " + own.spec().type() + " " + hex.formatHex(own.address().encode()))));
    }

    /** Returns once each of its threads has stopped, which is some time after the signal. Linux only. */
    void stop() throws IOException, InterruptedException {
        shell("kill -STOP $0 && while grep -qs '^State:.[^TZX]' /proc/$0/task/*/status; do sleep 0.01; done");
    }

    void resume() throws IOException, InterruptedException {
        shell("kill -CONT $0");
    }

    private void shell(String script) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("sh", "-c", script, Long.toString(process.pid())).start().waitFor()).isZero();
    }

    /** Has it close its device and exit. */
    void finish() throws IOException, InterruptedException {
        process.outputWriter().close();
        assertThat(process.waitFor()).isZero();
    }

    /** Has it exit with its device open. */
    void exit() throws IOException, InterruptedException {
        tell("exit");
        assertThat(process.waitFor()).isZero();
    }

    /** As {@code kill -9} does. */
    void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }
}
