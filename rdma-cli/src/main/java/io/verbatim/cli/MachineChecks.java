package io.verbatim.cli;

import io.verbatim.Finding;
import io.verbatim.spi.linux.Errno;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/** The doctor's checks that belong to no provider. None of them matters to a software device. */
final class MachineChecks {
    private static final long ENOUGH_LOCKED_BYTES = 1L << 30;

    private MachineChecks() {
    }

    static List<Finding> all() {
        List<Finding> findings = new ArrayList<>();
        findings.add(Finding.ok("JDK", Runtime.version() + " at " + System.getProperty("java.home")));
        findings.add(nativeAccess());
        if (System.getProperty("os.name").equals("Linux")) {
            findings.add(kernelModule("ib_uverbs", Path.of("/sys/class/infiniband_verbs")));
            findings.add(kernelModule("rdma_ucm", Path.of("/sys/class/misc/rdma_cm")));
            findings.add(lockedMemory(Errno.lockedMemoryLimit()));
        }
        return findings;
    }

    static Finding lockedMemory(OptionalLong limit) {
        String subject = "Locked memory";
        if (limit.isEmpty()) {
            return Finding.ok(subject, "no limit");
        }
        String detail = "the limit is " + limit.getAsLong() / 1024 + " KiB";
        return limit.getAsLong() >= ENOUGH_LOCKED_BYTES
                ? Finding.ok(subject, detail)
                : Finding.warning(subject, detail + ", and an adapter's queues and regions count against it.",
                        "Raise it: ulimit -l unlimited, LimitMEMLOCK=infinity under systemd, or --ulimit memlock=-1"
                                + " for a container.");
    }

    private static Finding nativeAccess() {
        String subject = "Native access";
        return MachineChecks.class.getModule().isNativeAccessEnabled()
                ? Finding.ok(subject, "enabled here; on an adapter, your application needs --enable-native-access too")
                : Finding.warning(subject, "not enabled, and adapters need it.",
                        "Start the JVM with --enable-native-access=ALL-UNNAMED, or on the module path with"
                                + " --enable-native-access=io.verbatim.uverbs,io.verbatim.ibverbs.");
    }

    private static Finding kernelModule(String name, Path sign) {
        String subject = "Kernel module " + name;
        return Files.exists(sign)
                ? Finding.ok(subject, "loaded")
                : Finding.warning(subject, "not loaded, and adapters need it.", "Run modprobe " + name + " as root.");
    }
}
