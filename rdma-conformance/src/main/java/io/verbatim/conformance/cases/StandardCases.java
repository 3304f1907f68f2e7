package io.verbatim.conformance.cases;

import java.util.List;

/** The classes that hold the standard cases. */
public final class StandardCases {
    private StandardCases() {
    }

    public static List<Class<?>> classes() {
        return List.of(AccessCases.class, DeviceCases.class, DomainCases.class, ImmediateCases.class, InlineCases.class,
                PostingCases.class, RegionCases.class, SendCases.class, StateCases.class, TransferCases.class,
                WindowCases.class);
    }
}
