package io.verbatim.architecture;

import com.tngtech.archunit.core.domain.JavaClass;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;

/** The published modules, and which of the others each may use. */
enum Part {
    SPI("rdma-spi"),
    UVERBS("rdma-uverbs", SPI),
    SOFTNIC("rdma-softnic", SPI, UVERBS),
    SIM("provider-sim", SPI, UVERBS, SOFTNIC),
    MLX4("provider-mlx4", SPI, UVERBS, SOFTNIC),
    MLX5("provider-mlx5", SPI, UVERBS, SOFTNIC),
    HNS("provider-hns", SPI, UVERBS, SOFTNIC),
    QED("provider-qed", SPI, UVERBS, SOFTNIC),
    RXE("provider-rxe", SPI, UVERBS),
    IBVERBS("provider-ibverbs", SPI),
    CONFORMANCE("rdma-conformance", SPI),
    NETTY("rdma-netty", SPI),
    CLI("rdma-cli", SPI, CONFORMANCE);

    final String artifact;
    private final String prefix;
    @SuppressWarnings("ImmutableEnumChecker") // Set.of is immutable.
    private final Set<Part> needs;

    Part(String artifact, Part... needs) {
        this.artifact = artifact;
        this.prefix = "io.verbatim." + artifact.substring(artifact.indexOf('-') + 1) + ".";
        this.needs = Set.of(needs);
    }

    /** A module owns the package of its name below {@code io.verbatim}, and the SPI owns the rest. */
    static Optional<Part> of(JavaClass type) {
        String name = type.getPackageName() + ".";
        if (!name.startsWith("io.verbatim.")) {
            return Optional.empty();
        }
        return Arrays.stream(values()).filter(part -> name.startsWith(part.prefix)).findFirst()
                .or(() -> Optional.of(SPI));
    }

    boolean owns(JavaClass type) {
        return of(type).orElse(null) == this;
    }

    boolean mayUse(Part other) {
        return other == this || needs.contains(other);
    }

    boolean isProvider() {
        return artifact.startsWith("provider-");
    }
}
