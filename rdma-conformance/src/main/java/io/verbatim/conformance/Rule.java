package io.verbatim.conformance;

/** One numbered rule of the contract. Immutable. */
public final class Rule {
    private final String number;
    private final String chapter;
    private final String text;

    Rule(String number, String chapter, String text) {
        this.number = number;
        this.chapter = chapter;
        this.text = text;
    }

    /** "7.1", or "acme.1" for a rule of the provider acme. */
    public String number() {
        return number;
    }

    /** The feature that it belongs to, such as "Memory windows". */
    public String chapter() {
        return chapter;
    }

    public String text() {
        return text;
    }

    @Override
    public String toString() {
        return "Rule " + number + ": " + text;
    }
}
