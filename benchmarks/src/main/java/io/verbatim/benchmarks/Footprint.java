package io.verbatim.benchmarks;

import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/** The memory that this process holds on to: its live heap, its arenas and direct buffers, and its mapped files. */
final class Footprint {
    /** The JVM books arenas and direct buffers under this category. */
    private static final Pattern OTHER = Pattern.compile("Other \\(reserved=\\d+, committed=(\\d+)\\)");
    private static final Duration FOR_CLEANERS = Duration.ofMillis(50);

    private Footprint() {
    }

    static long bytes() throws InterruptedException, JMException {
        System.gc();
        Thread.sleep(FOR_CLEANERS);
        System.gc();
        long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
        long mapped = ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class).stream()
                .filter(pool -> pool.getName().equals("mapped")).mapToLong(BufferPoolMXBean::getMemoryUsed).sum();
        return heap + mapped + nativeBytes();
    }

    private static long nativeBytes() throws JMException {
        Object summary = ManagementFactory.getPlatformMBeanServer().invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"), "vmNativeMemory",
                new Object[]{new String[]{"summary", "scale=1"}}, new String[]{String[].class.getName()});
        Matcher other = OTHER.matcher(String.valueOf(summary));
        if (!other.find()) {
            throw new IllegalStateException("Native memory is not tracked. Use -XX:NativeMemoryTracking=summary.");
        }
        return Long.parseLong(other.group(1));
    }
}
