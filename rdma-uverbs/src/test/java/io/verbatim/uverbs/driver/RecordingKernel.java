package io.verbatim.uverbs.driver;

import io.verbatim.Transport;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.uverbs.DeviceIdentity;
import io.verbatim.uverbs.kernel.DmaBuffer;
import io.verbatim.uverbs.kernel.Uverbs;
import java.lang.foreign.Arena;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;

/** A kernel that agrees to everything but {@link #refusing}, and lists what it was asked. */
final class RecordingKernel implements InvocationHandler {
    final List<String> calls = new ArrayList<>();
    final Uverbs uverbs =
            (Uverbs) Proxy.newProxyInstance(Uverbs.class.getClassLoader(), new Class<?>[]{Uverbs.class}, this);
    String refusing = "";
    int abiVersion = 1;
    private int lastHandle;

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
        String name = method.getName();
        if (method.isDefault()) {
            return InvocationHandler.invokeDefault(proxy, method, arguments);
        }
        if (name.equals("identity")) {
            return DeviceIdentity.of("acme0", Transport.ROCE).withPci(1, 1).withAbiVersion(abiVersion);
        }
        if (name.equals(refusing)) {
            throw new VerbsException(Reason.BUSY, "Refused " + name);
        }
        calls.add(name);
        return switch (name) {
            case "allocateDma" -> new DmaBuffer(Arena.ofAuto().allocate((long) arguments[0], uverbs.pageSize()),
                    () -> calls.add("freeDma"));
            case "allocateDomain" -> ++lastHandle;
            case "registerMemory" -> new Uverbs.Region(++lastHandle, lastHandle << Byte.SIZE, 0);
            case "createCompletionQueue" -> new Uverbs.CreatedCompletionQueue(++lastHandle, (int) arguments[0]);
            default -> null;
        };
    }
}
