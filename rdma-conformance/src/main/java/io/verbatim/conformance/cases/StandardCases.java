package io.verbatim.conformance.cases;

import java.util.List;

/** The classes that hold the standard cases. */
public final class StandardCases {
    private StandardCases() {
    }

    public static List<Class<?>> classes() {
        return List.of(AccessCases.class, AllocationCases.class, AtomicCases.class, CloseCases.class,
                CloseRaceCases.class, CompletionCases.class, ConnectCases.class, DatagramCases.class, DeviceCases.class,
                DisconnectCases.class, DomainCases.class, FailureCases.class, ImmediateCases.class, InlineCases.class,
                LargeMemoryCases.class, MaskedAtomicCases.class, MaskedHelperCases.class, NotificationCases.class,
                OrderingCases.class, PollerCases.class, PoolCases.class, PostingCases.class, RegionCases.class,
                SendCases.class, SharedReceiveCases.class, StateCases.class, ThreadCases.class, TransferCases.class,
                UnreliableCases.class, WalkCases.class, WindowCases.class, WrapCases.class);
    }
}
