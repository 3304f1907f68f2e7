package io.verbatim.ibverbs.abi;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.StructLayout;
import java.lang.invoke.MethodHandle;
import java.util.Arrays;

/**
 * The two ways into C. Every function called takes only integers and pointers, which x86-64 and AArch64 Linux pass in
 * the same registers whatever their width or number, variadic or not. So two stubs serve every function, and
 * start-up does not pay for one each.
 */
@SuppressWarnings("restricted") // Calling the libraries is this module's job.
final class Downcalls {
    private static final int MAX_ARGUMENTS = 5;
    private static final StructLayout CALL_STATE = Linker.Option.captureStateLayout();
    private static final long ERRNO_OFFSET = CALL_STATE.byteOffset(groupElement("errno"));
    private static final MethodHandle CONTROL = Linker.nativeLinker().downcallHandle(
            FunctionDescriptor.of(JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG, JAVA_LONG),
            Linker.Option.captureCallState("errno"));
    // Not a critical call: soft devices enter the kernel here, and a driver may spin on its lock.
    private static final MethodHandle DATA = Linker.nativeLinker()
            .downcallHandle(FunctionDescriptor.of(JAVA_INT, JAVA_LONG, JAVA_LONG, JAVA_LONG));

    private Downcalls() {
    }

    /** Returns the function's result, or the negated errno. */
    static long control(MemorySegment function, Returns returns, long... arguments) {
        long[] padded = Arrays.copyOf(arguments, MAX_ARGUMENTS);
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment state = arena.allocate(CALL_STATE);
            long register = (long) CONTROL.invokeExact(function, state, padded[0], padded[1], padded[2], padded[3],
                    padded[4]);
            return returns.normalize(register, state.get(JAVA_INT, ERRNO_OFFSET));
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("A downcall throws no checked exception", e);
        }
    }

    /** Returns the function's result, and allocates nothing. */
    static int data(MemorySegment function, long first, long second, long third) {
        try {
            return (int) DATA.invokeExact(function, first, second, third);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new AssertionError("A downcall throws no checked exception", e);
        }
    }
}
