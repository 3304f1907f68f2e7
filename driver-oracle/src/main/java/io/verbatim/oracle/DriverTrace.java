package io.verbatim.oracle;

import io.verbatim.oracle.scenario.Session;
import io.verbatim.oracle.text.ScenarioException;
import io.verbatim.oracle.vendor.Devices;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.List;

/** {@code tools/driver-trace}: prints the trace of a Java driver for the scenario on standard input. */
public final class DriverTrace {
    private static final int MISTAKE = 2;

    private DriverTrace() {
    }

    public static void main(String[] arguments) throws IOException {
        PrintWriter output = new PrintWriter(System.out, false, StandardCharsets.UTF_8);
        try {
            if (arguments.length == 0) {
                throw new ScenarioException("usage: driver-trace DEVICE [KNOB=VALUE...] < scenario");
            }
            Session session = new Session(Devices.parse(List.of(arguments)), output::println);
            BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
            output.flush();
            for (String line = input.readLine(); line != null; line = input.readLine()) {
                session.run(line);
                output.flush();
            }
        } catch (ScenarioException mistake) {
            output.flush();
            System.err.println("driver-trace: " + mistake.getMessage());
            System.exit(MISTAKE);
        } finally {
            output.flush();
        }
    }
}
