package io.verbatim.oracle;

import io.verbatim.oracle.judge.Example;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;

final class Examples {
    private Examples() {
    }

    static List<Example> all() {
        try {
            return Example.in(Path.of("../tools/vendor-oracle/examples"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Example named(String name) {
        return all().stream().filter(example -> example.name().equals(name + ".trace")).findFirst().orElseThrow();
    }
}
