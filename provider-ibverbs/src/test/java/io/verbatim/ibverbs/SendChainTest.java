package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Pointers.NULL;
import static io.verbatim.spi.linux.VerbsCodes.IBV_SEND_FENCE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.Operation;
import io.verbatim.QueuePairType;
import io.verbatim.ibverbs.IbverbsDomain.Destination;
import io.verbatim.ibverbs.IbverbsDomain.Region;
import io.verbatim.ibverbs.IbverbsDomain.Window;
import io.verbatim.ibverbs.abi.ObjectStructs.IbvMw;
import io.verbatim.ibverbs.abi.Pointers;
import io.verbatim.ibverbs.abi.WorkStructs.SendWr;
import io.verbatim.ibverbs.abi.WorkStructs.Sge;
import io.verbatim.spi.QueueSizes;
import io.verbatim.spi.SendWork;
import io.verbatim.spi.WindowBinding;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Reads chains as the library would: by following their pointers. */
class SendChainTest {
    private static final QueueSizes SIZES = QueueSizes.ofDepths(8, 8).withBuffers(3, 1).withInline(8);

    private final List<MemorySegment> posted = new ArrayList<>();
    private final List<MemorySegment> memories = new ArrayList<>();

    @Test
    void leavesEmptyBuffersOut() {
        post(chain(QueuePairType.RC, Family.OTHER), request(Operation.SEND, Map.of(), 0, 5, 0));

        assertThat(SendWr.NUM_SGE.get(posted.getFirst())).isEqualTo(1);
        assertThat(Sge.LENGTH.get(firstBuffer())).isEqualTo(5);
    }

    @Test
    void gathersInlineDataIntoItsOwnMemory() {
        post(chain(QueuePairType.RC, Family.OTHER), request(Operation.SEND, Map.of("inline", true), 2, 0, 3));

        assertThat(Pointers.bytes(Sge.ADDR.get(firstBuffer()), Sge.LENGTH.get(firstBuffer()))).containsExactly(1, 1, 3,
                3, 3);
    }

    @Test
    void aRequestThatGrewAfterItsCheckNeverReachesTheLibrary() {
        SendChain chain = chain(QueuePairType.RC, Family.OTHER);

        assertThatThrownBy(() -> post(chain, request(Operation.SEND, Map.of("inline", true), 5, 4)))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThatThrownBy(() -> post(chain, request(Operation.SEND, Map.of(), 1, 1, 1, 1)))
                .isInstanceOf(IndexOutOfBoundsException.class);
        assertThat(posted).isEmpty();
    }

    @Test
    void aClosedAddressHandleNeverReachesTheLibrary() {
        Destination destination = new Destination(handle());
        SendChain chain = chain(QueuePairType.UD, Family.OTHER);
        SendWork request = request(Operation.SEND, Map.of("destination", destination), 1);
        post(chain, request);

        destination.close();

        assertThatThrownBy(() -> post(chain, request)).hasMessageContaining("closed");
        assertThat(posted).hasSize(1);
    }

    @Test
    void endsAfterABindWithTheOldKeyInTheWindow() {
        Window window = new Window(handle(), IbvMw.PREFIX.allocate(Arena.ofAuto()), 0, posted::clear);
        WindowBinding binding = fake(WindowBinding.class,
                Map.of("window", window, "region", new Region(handle(), 0, 0), "oldKey", 0x101));

        int stopped = post(chain(QueuePairType.RC, Family.OTHER), request(Operation.SEND, Map.of()),
                request(Operation.BIND_WINDOW, Map.of("binding", binding)), request(Operation.SEND, Map.of()));

        assertThat(stopped).isEqualTo(2);
        assertThat(posted).extracting(request -> WorkIds.ticket(SendWr.WR_ID.get(request))).containsExactly(-1, 0);
        assertThat(IbvMw.RKEY.get(window.struct())).isEqualTo(0x101);
    }

    @Test
    void fencesEverythingButReadsOnSiw() {
        post(chain(QueuePairType.RC, Family.SIW), request(Operation.READ, Map.of("fenced", true), 1),
                request(Operation.WRITE, Map.of(), 1));

        assertThat(posted).extracting(request -> SendWr.SEND_FLAGS.get(request)).containsExactly(0, IBV_SEND_FENCE);
    }

    private SendChain chain(QueuePairType type, Family family) {
        return new SendChain((_, first, _) -> {
            for (long at = first; at != NULL; at = SendWr.NEXT.get(posted.getLast())) {
                posted.add(SendWr.STRUCT.at(at));
            }
            return 0;
        }, type, SIZES, family);
    }

    private int post(SendChain chain, SendWork... requests) {
        try {
            memories.add(chain.reserve(requests.length)); // Kept alive for the assertions.
            int stopped = chain.write(memories.getLast(), requests, 0, requests.length, -1);
            assertThat(chain.post(NULL)).isZero();
            return stopped;
        } finally {
            chain.release();
        }
    }

    private MemorySegment firstBuffer() {
        return Sge.STRUCT.at(SendWr.SG_LIST.get(posted.getFirst()));
    }

    private static Handle handle() {
        return new Handle("an object", 1, _ -> 0, List.of());
    }

    /** Inline buffer {@code i} is filled with the byte {@code i + 1}. */
    private static SendWork request(Operation operation, Map<String, Object> values, int... lengths) {
        Map<String, Object> all = new HashMap<>(values);
        all.put("operation", operation);
        all.put("bufferCount", lengths.length);
        all.put("length", (Answer) arguments -> lengths[(int) arguments[0]]);
        all.put("copyInline", (Answer) arguments -> ((MemorySegment) arguments[2])
                .asSlice((long) arguments[3], (int) arguments[4]).fill((byte) ((int) arguments[0] + 1)));
        return fake(SendWork.class, all);
    }

    private interface Answer {
        Object to(Object[] arguments);
    }

    /** Answers each method by its name, and otherwise with zero or false. */
    private static <T> T fake(Class<T> type, Map<String, Object> values) {
        Map<Class<?>, Object> zeros = Map.of(int.class, 0, long.class, 0L, boolean.class, false);
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[]{type}, (_, method, arguments) -> {
            Object value = values.getOrDefault(method.getName(), zeros.get(method.getReturnType()));
            return value instanceof Answer answer ? answer.to(arguments) : value;
        }));
    }
}
