package io.verbatim;

/** The result of one check of this machine. Immutable. */
public final class Finding {
    /** How much it matters. */
    public enum Level {
        OK, WARNING, PROBLEM
    }

    private final Level level;
    private final String subject;
    private final String detail;
    private final String remedy;

    private Finding(Level level, String subject, String detail, String remedy) {
        this.level = level;
        this.subject = subject;
        this.detail = detail;
        this.remedy = remedy;
    }

    public static Finding ok(String subject, String detail) {
        return new Finding(Level.OK, subject, detail, "");
    }

    /** Something that may get in the way. */
    public static Finding warning(String subject, String detail, String remedy) {
        return new Finding(Level.WARNING, subject, detail, remedy);
    }

    /** Something that keeps the provider from working. */
    public static Finding problem(String subject, String detail, String remedy) {
        return new Finding(Level.PROBLEM, subject, detail, remedy);
    }

    public Level level() {
        return level;
    }

    /** What was checked. */
    public String subject() {
        return subject;
    }

    /** What was found. */
    public String detail() {
        return detail;
    }

    /** What to do about it; empty when all is well. */
    public String remedy() {
        return remedy;
    }

    @Override
    public String toString() {
        return level + " " + subject + ": " + detail + (remedy.isEmpty() ? "" : " " + remedy);
    }
}
