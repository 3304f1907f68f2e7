package io.verbatim.uverbs.linux;

import io.verbatim.uverbs.DeviceAttributes;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.List;

/** Prints a C file that compiles only if every layout and constant of the Linux side agrees with the headers. */
public final class HeaderCheck {
    private static final List<String> HEADERS = List.of("stddef.h", "fcntl.h", "poll.h", "sys/mman.h", "sys/eventfd.h",
            "sys/socket.h",
            "linux/rtnetlink.h", "rdma/ib_user_verbs.h", "rdma/ib_user_ioctl_cmds.h", "rdma/ib_user_ioctl_verbs.h",
            "rdma/rdma_user_ioctl_cmds.h", "rdma/rdma_user_cm.h");

    private HeaderCheck() {
    }

    public static void main(String[] arguments) throws ReflectiveOperationException {
        System.out.println("#define _GNU_SOURCE");
        HEADERS.forEach(header -> System.out.println("#include <" + header + ">"));
        for (Class<?> abi : List.of(DeviceAbi.class, MemoryAbi.class, QueueAbi.class, CmAbi.class, NetlinkAbi.class)) {
            constants(abi);
            for (Class<?> holder : abi.getDeclaredClasses()) {
                layout((Struct) holder.getField("STRUCT").get(null));
            }
        }
        constants(Libc.class);
        equal("EFD_CLOEXEC | EFD_NONBLOCK", Libc.O_CLOEXEC | Libc.O_NONBLOCK);
        equal("SOCK_CLOEXEC | SOCK_NONBLOCK", Libc.O_CLOEXEC | Libc.O_NONBLOCK);
        equal("IB_UVERBS_DEVICE_MEM_MGT_EXTENSIONS", DeviceAttributes.MEMORY_MANAGEMENT_EXTENSIONS);
        equal("IB_UVERBS_DEVICE_MEM_WINDOW_TYPE_2A", DeviceAttributes.WINDOW_TYPE_2A);
        equal("IB_UVERBS_DEVICE_MEM_WINDOW_TYPE_2B", DeviceAttributes.WINDOW_TYPE_2B);
    }

    /** Those that the package sees have their C names. */
    private static void constants(Class<?> holder) throws IllegalAccessException {
        for (Field field : holder.getDeclaredFields()) {
            if (!Modifier.isPrivate(field.getModifiers())) {
                equal(field.getType() == int.class ? "(int) " + field.getName() : field.getName(), field.getLong(null));
            }
        }
    }

    private static void layout(Struct struct) {
        String type = "struct " + struct.name();
        equal("sizeof(" + type + ")", struct.size());
        struct.fields().forEach((name, field) -> {
            equal("offsetof(" + type + ", " + name + ")", field.offset());
            equal("sizeof(((" + type + " *) 0)->" + name + ")", field.bytes());
        });
    }

    private static void equal(String expression, long value) {
        System.out.printf("_Static_assert((%s) == %dL, \"Java has %d\");%n", expression, value, value);
    }
}
