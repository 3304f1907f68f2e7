package com.example.consumer;

import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.verbatim.Completion;
import io.verbatim.ConnectedPair;
import io.verbatim.Device;
import io.verbatim.MemoryRegion;
import io.verbatim.Rdma;
import io.verbatim.SendRequest;
import java.time.Duration;

/** Writes a number to a peer on the configured device. */
public final class Main {
    private Main() {
    }

    public static void main(String[] arguments) throws InterruptedException {
        try (Device device = Rdma.open(); ConnectedPair pair = ConnectedPair.open(device)) {
            MemoryRegion local = pair.client().memory();
            MemoryRegion far = pair.server().memory();
            local.segment().set(JAVA_LONG, 0, 42);

            pair.client().queuePair().postSend(new SendRequest().write(local, 0, 8, far.remote(), 0).signaled());
            pair.client().completions().await(Completion::requireSuccess, Duration.ofSeconds(30));

            IO.println(device.info().provider() + " wrote " + far.segment().get(JAVA_LONG, 0));
        }
    }
}
