package io.verbatim.internal;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import java.lang.foreign.MemorySegment;
import java.lang.invoke.VarHandle;

/**
 * Survives memory that its owner has taken away. A closed arena throws {@link IllegalStateException} at once. A
 * truncated file raises a signal, which the JVM turns into an {@link InternalError} at some later point of the thread.
 */
public final class GuardedMemory {
    private static final VarHandle BYTE = JAVA_BYTE.varHandle();

    @SuppressWarnings("UnusedVariable") // Written so that the JIT keeps the load.
    private static byte probed;

    private GuardedMemory() {
    }

    /** Whether the bytes before {@code end}, which is positive, can be touched. Truncation takes a file's tail. */
    public static boolean isReachable(MemorySegment memory, long end) {
        if (!memory.isMapped()) {
            return memory.scope().isAlive();
        }
        try {
            probed = (byte) BYTE.getVolatile(memory, end - 1);
            raisePendingFault();
            return true;
        } catch (IllegalStateException | InternalError gone) {
            return false;
        }
    }

    /** Throws the error of an earlier access now: HotSpot delivers it when a native method, such as this, returns. */
    @SuppressWarnings("ReturnValueIgnored")
    public static void raisePendingFault() {
        Thread.holdsLock(BYTE);
    }
}
