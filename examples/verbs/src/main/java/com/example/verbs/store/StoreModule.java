package com.example.verbs.store;

import com.google.inject.AbstractModule;
import com.google.inject.Provides;
import io.verbatim.Configuration;
import io.verbatim.guice.RdmaModule;
import jakarta.inject.Named;
import java.net.InetSocketAddress;

/** The configured device, and a store in this process. A client on another host would bind its address instead. */
public final class StoreModule extends AbstractModule {
    private final Configuration configuration;

    public StoreModule(Configuration configuration) {
        this.configuration = configuration;
    }

    @Override
    protected void configure() {
        install(new RdmaModule(configuration));
    }

    @Provides
    @Named("store")
    static InetSocketAddress address(StoreServer server) {
        return server.address();
    }
}
