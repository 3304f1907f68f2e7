package io.verbatim.oracle.scenario;

import io.verbatim.oracle.text.ScenarioException;
import io.verbatim.oracle.text.Words;
import io.verbatim.spi.BufferList;
import java.util.ArrayList;
import java.util.List;

/** A request's id and its {@code sge=ADDRESS:LENGTH:LKEY} words; all that a receive has. */
class Buffers implements BufferList {
    private record Buffer(long address, int length, int key) {
    }

    final long id;
    private final List<Buffer> buffers = new ArrayList<>();

    Buffers(Words words, long defaultId) {
        id = words.number("id", defaultId);
        for (String text = words.value("sge"); text != null; text = words.value("sge")) {
            List<String> parts = Words.split(text, ":");
            if (parts.size() != 3) {
                throw new ScenarioException("expected sge=ADDRESS:LENGTH:LKEY, not sge=" + text);
            }
            buffers.add(new Buffer(Words.number(parts.get(0)), (int) Words.number(parts.get(1)),
                    (int) Words.number(parts.get(2))));
        }
    }

    @Override
    public int bufferCount() {
        return buffers.size();
    }

    @Override
    public long address(int buffer) {
        return buffers.get(buffer).address;
    }

    @Override
    public int length(int buffer) {
        return buffers.get(buffer).length;
    }

    @Override
    public int key(int buffer) {
        return buffers.get(buffer).key;
    }

    @Override
    public long totalLength() {
        long total = 0;
        for (Buffer buffer : buffers) {
            total += Integer.toUnsignedLong(buffer.length);
        }
        return total;
    }
}
