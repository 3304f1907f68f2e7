package io.verbatim.oracle.scenario;

import io.verbatim.Operation;
import io.verbatim.oracle.kernel.Adapter;
import io.verbatim.oracle.kernel.KernelCq;
import io.verbatim.oracle.kernel.Report;
import io.verbatim.oracle.kernel.Watcher;
import io.verbatim.oracle.text.ScenarioException;
import io.verbatim.oracle.text.Spelling;
import io.verbatim.oracle.text.Words;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.util.HexFormat;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The commands that play the adapter: {@code cqe}, {@code complete} and {@code deliver}. */
final class Completing {
    private static final Pattern HANDLE = Pattern.compile("<qp(\\d{1,4})\\.handle>");

    private final Inventory inventory;
    private final Adapter adapter;
    private final Watcher watcher;

    Completing(Inventory inventory, Adapter adapter, Watcher watcher) {
        this.inventory = inventory;
        this.adapter = adapter;
        this.watcher = watcher;
    }

    void cqe(Words words) {
        KernelCq cq = inventory.cqs.pick(words).kernel();
        MemorySegment entry = words.has("slot") ? cq.ring.slot(words.number("slot", 0)).fill((byte) 0) : cq.nextEntry();
        for (long at = 0; !words.isEmpty();) {
            String word = words.first();
            at = word.startsWith("@") ? Words.number(word.substring(1)) : write(word, entry, at);
        }
        watcher.forgetChanges();
    }

    /** Returns the offset after the piece. */
    private long write(String piece, MemorySegment entry, long at) {
        Matcher handle = HANDLE.matcher(piece);
        try {
            if (handle.matches()) {
                long cookie = inventory.qps.get(Long.parseLong(handle.group(1))).kernel.cookie;
                entry.set(ValueLayout.JAVA_LONG_UNALIGNED, at, cookie);
                return at + Long.BYTES;
            }
            byte[] bytes = HexFormat.of().parseHex(piece);
            MemorySegment.copy(bytes, 0, entry, ValueLayout.JAVA_BYTE, at, bytes.length);
            return at + bytes.length;
        } catch (IllegalArgumentException | IndexOutOfBoundsException _) {
            throw new ScenarioException(
                    "'" + piece + "' is not hex, or runs past the " + entry.byteSize() + "-byte entry");
        }
    }

    void complete(Words words) {
        adapter.complete(inventory.qps.pick(words).kernel, words.integer("count", 1), report(words, "write"));
    }

    void deliver(Words words) {
        Pair pair = inventory.qps.pick(words);
        Report report = report(words, "send");
        report.value = words.integer(report.operation == Operation.SEND_WITH_INVALIDATE ? "inv" : "imm", 0);
        report.sourceQueuePair = words.integer("src", 0) & 0xff_ffff;
        report.sourceLid = words.integer("slid", 0) & 0xffff;
        report.serviceLevel = words.integer("sl", 0) & 0xf;
        report.pathBits = words.integer("path_bits", 0) & 0x7f;
        report.routingHeader = words.flag("grh");
        if (pair.shared != null) {
            pair.shared.consume(pair);
        }
        adapter.deliver(pair.kernel, report);
    }

    private static Report report(Words words, String defaultOperation) {
        Report report = new Report(Spelling.operation(words.value("op", defaultOperation)));
        report.status = Spelling.status(words.value("status", "success"));
        report.vendorCode = words.integer("vendor_err", 0) & 0xff;
        report.bytes = words.integer("bytes", 0);
        report.scatter = words.flag("scatter");
        return report;
    }
}
