package io.verbatim.config;

/** A key and a value as a source gave them, and where to find them. */
public record Assignment(String key, String value, String origin) {
}
