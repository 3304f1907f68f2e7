package io.verbatim.oracle.scenario;

import io.verbatim.oracle.kernel.StandIn;
import io.verbatim.oracle.kernel.StandInKernel;
import io.verbatim.oracle.kernel.Watcher;
import io.verbatim.oracle.text.ScenarioException;
import io.verbatim.oracle.text.Trace;
import io.verbatim.oracle.text.Words;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Runs the lines of one scenario on a Java driver. The oracle's README has the grammar. */
public final class Session {
    private static final Pattern LINE = Pattern.compile("(quiet )?\\s*(?:repeat\\s+(\\d{1,9})\\s+)?(.*)");

    private final Trace trace;
    private final Watcher watcher;
    private final Inventory inventory;
    private final Posting posting;
    private final Polling polling;
    private final Completing completing;

    /** Opens the device. {@code output} gets the lines of the trace. */
    public Session(StandIn device, Consumer<String> output) {
        trace = new Trace(output);
        trace.print("device " + device);
        watcher = new Watcher(trace);
        StandInKernel kernel = StandInKernel.tracing(device, trace, watcher);
        inventory = new Inventory(kernel, trace, watcher);
        posting = new Posting(inventory, kernel.vendor().operations(), trace, watcher);
        polling = new Polling(inventory, trace, watcher);
        completing = new Completing(inventory, kernel.adapter(), watcher);
    }

    /** The trace of a whole scenario. If the driver throws, the trace ends with a line that says where. */
    public static List<String> trace(StandIn device, List<String> scenario) {
        List<String> lines = new ArrayList<>();
        try {
            scenario.forEach(new Session(device, lines::add)::run);
        } catch (RuntimeException crash) {
            lines.add("crashed " + crash + Arrays.stream(crash.getStackTrace()).limit(8)
                    .map(frame -> "\n      at " + frame).collect(Collectors.joining()));
        }
        return lines;
    }

    public void run(String text) {
        int comment = text.indexOf('#');
        Matcher line = LINE.matcher((comment < 0 ? text : text.substring(0, comment)).strip());
        if (!line.matches() || line.group().isEmpty()) {
            return;
        }
        trace.print("> " + line.group());
        watcher.setQuiet(line.group(1) != null);
        List<List<String>> commands = Words.split(line.group(3), ";").stream()
                .map(command -> Words.split(command, " \t")).toList();
        for (int times = line.group(2) == null ? 1 : Integer.parseInt(line.group(2)); times > 0; times--) {
            for (List<String> command : commands) {
                Words words = new Words(command);
                run(words.first(), words);
                words.expectEnd();
                watcher.reportChanges();
            }
        }
        watcher.setQuiet(false);
    }

    private void run(String command, Words words) {
        switch (command) {
            case "cq" -> inventory.cq(words);
            case "qp" -> inventory.qp(words);
            case "srq" -> inventory.srq(words);
            case "ah" -> inventory.ah(words);
            case "mr" -> inventory.mr();
            case "mw" -> inventory.mw();
            case "state" -> inventory.state(words);
            case "destroy" -> inventory.destroy(words);
            case "send" -> posting.send(words);
            case "recv" -> posting.receive(words);
            case "poll" -> polling.poll(words);
            case "cqe" -> completing.cqe(words);
            case "complete" -> completing.complete(words);
            case "deliver" -> completing.deliver(words);
            case "arm" -> succeed(() -> inventory.cqs.pick(words).driver().arm(words.flag("solicited")));
            case "event" -> succeed(() -> inventory.cqs.pick(words).kernel().raiseEvent());
            case "dump" -> dump(words.first(), words);
            case "grain" -> watcher.setGrain(Words.number(words.first()));
            case "fill" -> {
                watcher.memory(words.first()).fill((byte) Words.number(words.first()));
                watcher.forgetChanges();
            }
            default -> throw new ScenarioException("unknown command '" + command + "'");
        }
    }

    private void succeed(Runnable action) {
        action.run();
        watcher.reportChanges();
        trace.print("rc 0");
    }

    private void dump(String region, Words words) {
        long size = watcher.memory(region).byteSize();
        long from = words.number("offset", 0);
        long length = words.number("length", size - from);
        if (from < 0 || length < 0 || from > size || length > size - from) {
            throw new ScenarioException(region + " has only " + size + " bytes");
        }
        watcher.printRange("dump", region, from, from + length);
    }
}
