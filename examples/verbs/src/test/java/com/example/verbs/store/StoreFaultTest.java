package com.example.verbs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.inject.Guice;
import com.google.inject.Injector;
import io.verbatim.CompletionStatus;
import io.verbatim.Configuration;
import io.verbatim.Device;
import io.verbatim.VerbsException;
import io.verbatim.softnic.FaultInjector;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** How an application tests its error handling: its own wiring, on a software device that fails when it is told to. */
@Timeout(120)
class StoreFaultTest {
    // With no provider named this is sim. -Dverbatim.provider=mlx5 runs that driver on its device model.
    private final Injector injector = Guice
            .createInjector(new StoreModule(Configuration.load().with("backend", "emulated")));
    private final Device device = injector.getInstance(Device.class);
    private final StoreClient client = injector.getInstance(StoreClient.class);
    private final FaultInjector faults = FaultInjector.of(device);

    @BeforeEach
    void fill() throws InterruptedException {
        client.put("colour", "blue");
    }

    @AfterEach
    void close() {
        injector.getInstance(StoreServer.class).close();
        device.close();
    }

    @Test
    void aLookupSurvivesAFailedRead() throws InterruptedException {
        faults.failRequest(1, CompletionStatus.RETRY_EXC_ERR);

        assertThat(client.get("colour")).contains("blue");
        assertThat(device.counters()).containsEntry("requests_failed", 1L);
    }

    @Test
    void aPutSurvivesTheLossOfItsAnswer() throws InterruptedException {
        // Both ends are on this device: request 1 is the put, and 2 the server's answer.
        faults.failRequest(2, CompletionStatus.RETRY_EXC_ERR);

        assertThat(client.put("colour", "green")).isTrue();
        assertThat(client.get("colour")).contains("green");
        assertThat(device.counters()).containsEntry("requests_failed", 1L);
    }

    @Test
    void aSecondFailureReachesTheCallerWithItsCause() throws InterruptedException {
        faults.failRequest(1, CompletionStatus.RETRY_EXC_ERR).failRequest(2, CompletionStatus.REM_ACCESS_ERR);

        assertThatThrownBy(() -> client.get("colour")).isInstanceOf(VerbsException.class)
                .hasMessageContaining("REM_ACCESS_ERR");
        assertThat(client.get("colour")).contains("blue");
    }
}
