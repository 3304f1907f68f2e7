package io.verbatim.ibverbs;

import static io.verbatim.ibverbs.abi.Constants.IBV_TRANSPORT_IWARP;
import static io.verbatim.ibverbs.abi.Pointers.NULL;

import io.verbatim.ibverbs.abi.Call;
import io.verbatim.ibverbs.abi.ContextOps;
import io.verbatim.ibverbs.abi.DeviceStructs.IbvContext;
import io.verbatim.ibverbs.abi.DeviceStructs.IbvDevice;
import io.verbatim.ibverbs.abi.Pointers;
import io.verbatim.spi.linux.Errno;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** An open {@code ibv_context}. */
record Context(String name, Handle handle, ContextOps ops, boolean isIwarp) implements AutoCloseable {
    /** The devices for which libibverbs has a driver, sorted. */
    static List<String> deviceNames() {
        return withDevices(devices -> List.copyOf(devices.keySet()));
    }

    static Context open(String name) {
        return withDevices(devices -> {
            Long device = devices.get(name);
            if (device == null) {
                throw Errno.failure(Errno.ENODEV, "open " + name);
            }
            long result = Call.IBV_OPEN_DEVICE.attempt(device);
            // Refused the usual file, libibverbs tries another path, and reports that one's absence.
            long context = Call.check(result == -Errno.ENOENT && isForbidden(name) ? -Errno.EACCES : result,
                    "open " + name);
            return new Context(name, new Handle(name, context, Call.IBV_CLOSE_DEVICE::attempt, List.of()),
                    new ContextOps(context),
                    IbvDevice.TRANSPORT_TYPE.get(IbvDevice.PREFIX.at(device)) == IBV_TRANSPORT_IWARP);
        });
    }

    /** The device's name, for a context that librdmacm opened. */
    static String nameOf(long context) {
        return nameOfDevice(IbvContext.DEVICE.get(IbvContext.PREFIX.at(context)));
    }

    /** Names one of this device's objects in a message. */
    String its(String object) {
        return object + " on " + name;
    }

    @Override
    public void close() {
        handle.close();
    }

    /** Whether the device's file exists, and this process may not use it. */
    private static boolean isForbidden(String name) {
        try (Stream<Path> entries = Files.list(Path.of("/sys/class/infiniband_verbs"))) {
            for (Path entry : entries.filter(Files::isDirectory).toList()) {
                if (Files.readString(entry.resolve("ibdev")).strip().equals(name)) {
                    Path node = Path.of("/dev/infiniband").resolve(entry.getFileName());
                    return Files.exists(node) && !(Files.isReadable(node) && Files.isWritable(node));
                }
            }
            return false;
        } catch (IOException unknown) {
            return false;
        }
    }

    private static String nameOfDevice(long device) {
        return IbvDevice.NAME.of(IbvDevice.PREFIX.at(device)).getString(0);
    }

    private static <T> T withDevices(Function<Map<String, Long>, T> reader) {
        long list = Call.IBV_GET_DEVICE_LIST.require("list the RDMA devices", NULL);
        try {
            Map<String, Long> devices = new TreeMap<>();
            for (int i = 0; Pointers.element(list, i) != NULL; i++) {
                devices.put(nameOfDevice(Pointers.element(list, i)), Pointers.element(list, i));
            }
            return reader.apply(devices);
        } finally {
            Call.IBV_FREE_DEVICE_LIST.attempt(list);
        }
    }
}
