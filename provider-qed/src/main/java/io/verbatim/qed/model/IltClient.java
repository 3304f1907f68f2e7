package io.verbatim.qed.model;

/** One kind of context that the adapter keeps in host memory, and finds through lines of its lookup table (ILT). */
public record IltClient(String name, int count, int elementBytes) {
    private static final int LINE_BYTES = 64 * 1024;

    /** An element does not straddle lines. */
    static int perLine(int elementBytes) {
        return LINE_BYTES / elementBytes;
    }

    public long bytes() {
        return (long) count * elementBytes;
    }

    public int lines() {
        return Math.ceilDiv(count, perLine(elementBytes));
    }
}
