package io.verbatim.mlx5.model;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.VerbsException;
import io.verbatim.mlx5.abi.ContextAbi;
import io.verbatim.mlx5.abi.UarAbi;
import io.verbatim.mlx5.layout.UarPage;
import io.verbatim.spi.linux.Errno;
import io.verbatim.uverbs.IoctlMethod;
import io.verbatim.uverbs.IoctlMethod.Kind;
import io.verbatim.uverbs.RegisterSink;
import io.verbatim.uverbs.driver.Sizes;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The kernel's books on one context's UARs, and on who has which static send register. */
final class KernelUars {
    private static final int PAGE_SIZE = UarPage.SIZE;

    private final Host host;
    private final List<Integer> staticUars = new ArrayList<>();
    /** By UAR, whose number also serves as its handle and in its mmap offset: whether it combines writes. */
    private final Map<Integer, Boolean> dynamicUars = new HashMap<>();
    /** By static register, counting only the user's two in each UAR. */
    private final int[] users;
    private final int firstDedicated;

    KernelUars(Host host, MemorySegment request) {
        this.host = host;
        Command open = host.command("open a context");
        long wanted = Sizes.align(ContextAbi.REGISTERS_WANTED.getLong(request), UarPage.USER_REGISTERS);
        long dedicated = ContextAbi.DEDICATED_REGISTERS_WANTED.getLong(request);
        open.require(dedicated < wanted, "at least one send register must not be dedicated");
        boolean dynamic = host.variant().dynamicUars
                && (ContextAbi.LIBRARY_CAPABILITIES.get(request) & ContextAbi.DYNAMIC_UARS) != 0;
        open.require(dynamic || wanted <= UarAbi.MAX_STATIC_REGISTERS, Errno.ENOMEM,
                "a context has at most 512 static send registers");
        users = new int[dynamic ? 0 : (int) wanted];
        firstDedicated = (int) (wanted - dedicated);
        try {
            while (staticUars.size() * UarPage.USER_REGISTERS < users.length) {
                staticUars.add(host.chip().uars.take());
            }
        } catch (VerbsException exhausted) {
            close();
            throw exhausted;
        }
    }

    int staticRegisters() {
        return users.length;
    }

    int firstStatic(Command command) {
        command.require(!staticUars.isEmpty(), "a context with dynamic UARs must name one for each queue");
        return staticUars.getFirst();
    }

    /** The kernel passes any number on. That the firmware refuses another context's is the model's assumption. */
    int owned(Command command, int uar) {
        command.require(dynamicUars.containsKey(uar) || staticUars.contains(uar),
                "the UAR " + uar + " is not this context's");
        return uar;
    }

    /** An unused dedicated register, or else the least used shared one, or else the first. */
    int takeRegister(Command command) {
        firstStatic(command);
        int chosen = leastUsed(firstDedicated, users.length);
        if (chosen == 0 || users[chosen] > 0) {
            chosen = leastUsed(1, firstDedicated);
        }
        users[chosen]++;
        return chosen;
    }

    void releaseRegister(int register) {
        users[register]--;
    }

    int uarOf(int register) {
        return staticUars.get(register / UarPage.USER_REGISTERS);
    }

    /** 0 if the range is empty. */
    private int leastUsed(int from, int to) {
        int least = 0;
        for (int register = from; register < to; register++) {
            if (least == 0 || users[register] < users[least]) {
                least = register;
            }
        }
        return least;
    }

    RegisterSink map(long offset, long length) {
        Command map = host.command("map registers at offset %#x".formatted(offset));
        map.require(length == PAGE_SIZE && offset % PAGE_SIZE == 0, "a UAR is mapped as one whole page");
        int command = UarAbi.command(offset, PAGE_SIZE);
        int index = UarAbi.index(offset, PAGE_SIZE);
        if (command == UarAbi.MAP_FIRST_DYNAMIC) {
            map.require(dynamicUars.containsKey(index), "no UAR was allocated there");
            return new UarRegisters(host.chip(), index, dynamicUars.getOrDefault(index, false));
        }
        map.require(command != UarAbi.MAP_WRITE_COMBINING || host.variant().writeCombining, Errno.EPERM,
                "the host cannot combine writes");
        map.require(command == UarAbi.MAP_REGULAR || command == UarAbi.MAP_WRITE_COMBINING
                || command == UarAbi.MAP_UNCACHED, "the model has no such page");
        map.require(index < staticUars.size(), "the context has " + staticUars.size() + " static UARs");
        return new UarRegisters(host.chip(), staticUars.get(index),
                command != UarAbi.MAP_UNCACHED && host.variant().writeCombining);
    }

    void invoke(Command call, IoctlMethod method) {
        if (method.methodId() == UarAbi.DESTROY) {
            int uar = (int) call.attribute(method, UarAbi.HANDLE, Kind.OBJECT, Long.BYTES).get(JAVA_LONG, 0);
            call.require(dynamicUars.remove(uar) != null, Errno.ENOENT, "the handle names no UAR");
            host.chip().uars.release(uar);
            return;
        }
        call.require(method.methodId() == UarAbi.ALLOCATE, Errno.EPROTONOSUPPORT, "this kernel has no such method");
        MemorySegment handle = call.attribute(method, UarAbi.HANDLE, Kind.NEW_OBJECT, Long.BYTES);
        long type = call.attribute(method, UarAbi.TYPE, Kind.INPUT, Long.BYTES).get(JAVA_LONG, 0);
        MemorySegment offset = call.attribute(method, UarAbi.MMAP_OFFSET, Kind.OUTPUT, Long.BYTES);
        MemorySegment length = call.attribute(method, UarAbi.MMAP_LENGTH, Kind.OUTPUT, Integer.BYTES);
        MemorySegment id = call.attribute(method, UarAbi.PAGE_ID, Kind.OUTPUT, Integer.BYTES);
        call.require(type == UarAbi.UNCACHED || (type == UarAbi.WRITE_COMBINING && host.variant().writeCombining),
                Errno.EOPNOTSUPP, "the host has no pages of that type");
        int uar = host.chip().uars.take();
        dynamicUars.put(uar, type == UarAbi.WRITE_COMBINING);
        handle.set(JAVA_LONG, 0, uar);
        offset.set(JAVA_LONG, 0, UarAbi.mmapOffset(UarAbi.MAP_FIRST_DYNAMIC, uar, PAGE_SIZE));
        length.set(JAVA_INT, 0, PAGE_SIZE);
        id.set(JAVA_INT, 0, uar);
    }

    void close() {
        staticUars.forEach(host.chip().uars::release);
        dynamicUars.keySet().forEach(host.chip().uars::release);
    }
}
