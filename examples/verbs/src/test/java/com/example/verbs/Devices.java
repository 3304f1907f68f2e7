package com.example.verbs;

import io.verbatim.Configuration;
import io.verbatim.Device;
import io.verbatim.Rdma;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The devices that need no hardware. */
public final class Devices {
    /** Runs a test with each name. */
    @Retention(RetentionPolicy.RUNTIME)
    @ParameterizedTest
    @ValueSource(strings = {"sim", "mlx4", "mlx5", "hns", "qed", "iwarp"})
    public @interface OnEach {
    }

    private Devices() {
    }

    public static Configuration configuration(String name) {
        Configuration emulated = Configuration.empty().with("backend", "emulated");
        return name.equals("iwarp")
                ? emulated.with("provider", "sim").with("link", name)
                : emulated.with("provider", name);
    }

    public static Device open(String name) {
        return Rdma.open(configuration(name));
    }
}
