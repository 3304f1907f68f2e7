package io.verbatim.oracle.model;

import io.verbatim.oracle.judge.StockDriver;
import io.verbatim.oracle.kernel.DataWindow;
import io.verbatim.oracle.kernel.StandIn;
import io.verbatim.oracle.text.Words;
import io.verbatim.softnic.EmulatedDevice;
import io.verbatim.spi.Settings;
import io.verbatim.spi.linux.VerbsCodes;
import io.verbatim.uverbs.kernel.Drivers;
import io.verbatim.uverbs.kernel.Kernel;
import io.verbatim.uverbs.kernel.Uverbs;
import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A stock driver, in the oracle's process, that runs on a provider's emulated kernel and device model in this one. */
final class Bridge implements AutoCloseable {
    private static final long SHARED_BYTES = 16 << 20;
    private static final int LINES_SHOWN = 12;
    private static final Pattern MODIFY = Pattern.compile("request modify_qp qp(\\d+) state=(\\d)");

    final KernelProxy kernel;
    /** The region {@code data}, which both processes see. */
    final MemorySegment data;
    private final Path file;
    private final Uverbs uverbs;
    private final MappedPages pages;
    private final StockDriver stock;
    private final Deque<String> history = new ArrayDeque<>();

    Bridge(Path launcher, StandIn device) throws IOException {
        Settings settings = device.settings(device.modelConfiguration());
        Kernel emulated = Drivers.kernel(device.type().findProvider(), settings);
        uverbs = emulated.open(emulated.devices(settings).getFirst(), settings);
        file = Files.createTempFile("driver-oracle", ".dma");
        try (FileChannel channel = FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE)) {
            MemorySegment memory = channel.map(FileChannel.MapMode.READ_WRITE, 0, SHARED_BYTES, Arena.ofAuto());
            data = memory.asSlice(0, DataWindow.BYTES);
            kernel = new KernelProxy(uverbs, memory);
        }
        pages = new MappedPages(uverbs);
        stock = new StockDriver(launcher, device, "bridge", file.toString());
    }

    /** Serves the driver while it opens the device. */
    void start() {
        serve();
    }

    /** Runs one line of a scenario, and returns the lines of its trace that the kernel and the device did not take. */
    List<String> run(String line) {
        stock.send(line);
        List<String> rest = serve();
        List<String> faults = uverbs.extension(EmulatedDevice.class).orElseThrow().faults();
        if (!faults.isEmpty()) {
            throw new IllegalStateException("The model blames the stock driver: " + faults.getFirst());
        }
        if (rest.stream().anyMatch(answer -> answer.startsWith("failed") || answer.matches("rc (-.*|.* bad=.*)"))) {
            throw new IllegalStateException("The stock driver refused the line");
        }
        return rest;
    }

    /** The end of the trace, for a report. */
    String recentLines() {
        return history.stream().map(line -> "  " + line + "\n").collect(Collectors.joining());
    }

    private List<String> serve() {
        List<String> rest = new ArrayList<>();
        for (String line = stock.next(); !line.equals("ready"); line = stock.next()) {
            remember(line);
            if (line.startsWith("store")) {
                pages.store(line);
                continue;
            }
            pages.flush();
            Matcher modify = MODIFY.matcher(line);
            if (line.startsWith("ask ")) {
                stock.send(answer(Words.of(line.substring("ask ".length()))));
            } else if (modify.matches()) {
                kernel.modify(Integer.parseInt(modify.group(1)), VerbsCodes.stateOf(Integer.parseInt(modify.group(2))));
            } else {
                rest.add(line);
            }
        }
        pages.flush();
        return rest;
    }

    private String answer(Words question) {
        String command = question.first();
        if (command.equals("mmap")) {
            return pages.map(question.number("offset", 0), question.number("length", 0)) ? "yes" : "no";
        }
        return kernel.answer(command, question);
    }

    private void remember(String line) {
        if (!line.equals("rc 0") && !line.equals(history.peekLast())) {
            history.add(line);
        }
        if (history.size() > LINES_SHOWN) {
            history.remove();
        }
    }

    @Override
    public void close() throws IOException {
        stock.close();
        pages.close();
        uverbs.close();
        Files.delete(file);
    }
}
