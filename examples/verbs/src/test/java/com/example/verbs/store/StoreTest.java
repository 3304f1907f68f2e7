package com.example.verbs.store;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.example.verbs.Devices;
import com.google.inject.Guice;
import com.google.inject.Injector;
import io.verbatim.Device;
import java.lang.foreign.MemorySegment;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class StoreTest {
    @Devices.OnEach
    void oneClientReadsWhatAnotherPut(String name) throws InterruptedException {
        Injector injector = Guice.createInjector(new StoreModule(Devices.configuration(name)));
        try (Device _ = injector.getInstance(Device.class);
                StoreServer _ = injector.getInstance(StoreServer.class);
                StoreClient writer = injector.getInstance(StoreClient.class);
                StoreClient reader = injector.getInstance(StoreClient.class)) {
            writer.put("clé", "a longer value");
            writer.put("clé", "été");
            assertThat(reader.get("clé")).contains("été");
            assertThat(reader.get("other")).isEmpty();
            assertThat(reader.get("")).isEmpty();
            assertThatThrownBy(() -> writer.put("k", "v".repeat(121))).hasMessageContaining("121 bytes");

            for (int i = 0; i < 9; i++) {
                assertThat(writer.put(collidingKey(i), "value " + i)).isEqualTo(i < 8);
            }
            assertThat(reader.get(collidingKey(7))).contains("value 7");
            assertThat(reader.get(collidingKey(8))).isEmpty();
        }
    }

    @Test
    void aTornEntryIsNoEntry() {
        MemorySegment slot = MemorySegment.ofArray(new byte[Entry.BYTES]);
        new Entry("key", "value").write(slot, 0);
        assertThat(Entry.read(slot, 0)).contains(new Entry("key", "value"));

        slot.set(JAVA_BYTE, 11, (byte) 'x');

        assertThat(Entry.read(slot, 0)).isEmpty();
    }

    /** "Aa" and "BB" have the same hash code. */
    private static String collidingKey(int number) {
        return Integer.toBinaryString(16 + number).replace("0", "Aa").replace("1", "BB");
    }
}
