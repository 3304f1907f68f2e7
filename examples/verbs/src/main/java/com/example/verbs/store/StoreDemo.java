package com.example.verbs.store;

import com.google.inject.Guice;
import com.google.inject.Injector;
import io.verbatim.Configuration;
import io.verbatim.Device;
import java.util.List;

/** One client writes, and another reads. */
public final class StoreDemo {
    private StoreDemo() {
    }

    public static void run(Configuration configuration) throws InterruptedException {
        Injector injector = Guice.createInjector(new StoreModule(configuration));
        // Guice closes nothing.
        try (Device _ = injector.getInstance(Device.class);
                StoreServer _ = injector.getInstance(StoreServer.class);
                StoreClient writer = injector.getInstance(StoreClient.class);
                StoreClient reader = injector.getInstance(StoreClient.class)) {
            writer.put("France", "Paris");
            writer.put("Germany", "Bonn");
            writer.put("Germany", "Berlin");
            for (String country : List.of("France", "Germany", "Atlantis")) {
                IO.println(country + ": " + reader.get(country).orElse("not found"));
            }
        }
    }
}
