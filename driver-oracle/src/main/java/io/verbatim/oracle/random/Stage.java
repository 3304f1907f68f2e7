package io.verbatim.oracle.random;

/** Where a scenario runs as it is made: what a driver grants decides what may be posted. */
public interface Stage {
    void run(String line);

    /** Runs a line that creates one object, and returns its {@code granted} line. */
    String create(String line);
}
