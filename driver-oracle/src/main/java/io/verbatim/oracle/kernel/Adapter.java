package io.verbatim.oracle.kernel;

import java.util.ArrayList;
import java.util.List;

/** Plays the adapter: knows the queues, and writes their completion entries. */
public final class Adapter {
    final List<KernelCq> cqs = new ArrayList<>();
    final List<KernelQp> qps = new ArrayList<>();
    final List<KernelSrq> srqs = new ArrayList<>();
    private final Vendor vendor;

    Adapter(Vendor vendor) {
        this.vendor = vendor;
    }

    public KernelCq newestCq() {
        return cqs.getLast();
    }

    public KernelQp newestQp() {
        return qps.getLast();
    }

    /** Retires {@code count} sends with one entry. */
    public void complete(KernelQp qp, int count, Report report) {
        report.position = Integer.toUnsignedLong(qp.retired);
        for (int i = 0; i < count; i++) {
            report.position = Integer.toUnsignedLong(qp.retired);
            qp.retired += vendor.span(qp, qp.retired);
        }
        write(qp.sendCq, qp, report);
    }

    /** Completes the next send before it is posted, which works if it takes one position. */
    public void completeAhead(KernelQp qp, Report report) {
        report.position = Integer.toUnsignedLong(qp.retired++);
        write(qp.sendCq, qp, report);
    }

    /** Completes the next receive. */
    public void deliver(KernelQp qp, Report report) {
        report.receive = true;
        report.position = qp.srq != null ? vendor.takeShared(qp.srq) : qp.received++;
        write(qp.receiveCq, qp, report);
    }

    private void write(KernelCq cq, KernelQp qp, Report report) {
        boolean oddLap = cq.produced / cq.ring.count() % 2 == 1;
        vendor.encode(cq.nextEntry(), oddLap, qp, report);
    }
}
