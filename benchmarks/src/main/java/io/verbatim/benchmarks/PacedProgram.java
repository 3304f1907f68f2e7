package io.verbatim.benchmarks;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A program that stays warm between rounds. For each line of its standard input it measures once, and prints a JSON
 * object with the metric's field and, if it counts them, {@code allocatedBytesPerRequest}.
 */
final class PacedProgram implements Contender {
    private final List<String> command;
    private final Metric metric;
    private @Nullable Child child;
    private @Nullable MappingIterator<JsonNode> results;

    PacedProgram(List<String> command, Metric metric) {
        this.command = command;
        this.metric = metric;
    }

    @Override
    public Sample measure() throws IOException {
        if (child == null) {
            child = new Child(command, Map.of());
        }
        try {
            child.process.getOutputStream().write('\n');
            child.process.getOutputStream().flush();
            if (results == null) {
                results = new ObjectMapper().readerFor(JsonNode.class).readValues(child.process.getInputStream());
            }
            if (results.hasNextValue()) {
                JsonNode result = results.nextValue();
                return new Sample(result.required(metric.field).asDouble(),
                        result.path("allocatedBytesPerRequest").asDouble());
            }
        } catch (IOException broken) {
            throw child.failure(String.valueOf(broken.getMessage()));
        }
        throw child.failure("");
    }

    @Override
    public void close() {
        if (child != null) {
            child.close();
        }
        child = null;
        results = null;
    }
}
