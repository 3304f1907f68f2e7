package io.verbatim.conformance;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Work on another thread, from {@link Bench#spawn}. */
public final class Task<T> {
    private final Bench bench;
    private final FutureTask<T> future;
    private final Thread thread;

    Task(Bench bench, Thread.Builder kind, Callable<T> work) {
        this.bench = bench;
        future = new FutureTask<>(work);
        thread = kind.name("conformance task").start(future);
    }

    /** Waits until the thread sleeps, as it does in a blocking call, or has ended. */
    public Task<T> asleep() {
        bench.eventually("the other thread sleeps", () -> switch (thread.getState()) {
            case WAITING, TIMED_WAITING, TERMINATED -> true;
            default -> false;
        });
        return this;
    }

    public void interrupt() {
        thread.interrupt();
    }

    /** Waits for the result, and throws what the work threw. */
    public T join() throws Exception {
        return join(bench.patience());
    }

    /** Like {@link #join()}, for work of many steps, each with its own deadline: only the case's deadline holds. */
    public T finish() throws Exception {
        return join(bench.forever());
    }

    private T join(Duration timeout) throws Exception {
        try {
            return future.get(timeout.toNanos(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException late) {
            AssertionError stuck =
                    new AssertionError("The other thread did not return within " + timeout.toMillis() + " ms");
            stuck.setStackTrace(thread.getStackTrace());
            throw stuck;
        } catch (ExecutionException failure) {
            if (failure.getCause() instanceof Error error) {
                throw error;
            }
            throw failure.getCause() instanceof Exception cause ? cause : failure;
        }
    }
}
