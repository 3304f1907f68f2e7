package io.verbatim.mlx4.model;

import io.verbatim.mlx4.abi.ContextAbi;
import io.verbatim.mlx4.layout.Cqe;
import io.verbatim.softnic.common.LinkLayer;
import io.verbatim.spi.Option;
import io.verbatim.spi.Settings;
import java.util.List;

/** The ways in which emulated adapters and their kernels differ. A driver learns of them only from the replies. */
record Variant(boolean ethernet, int cqeSize, boolean atomics, boolean writeCombining, boolean shrinkingWqes) {
    private static final Option<Integer> CQE_SIZE = Option.choice("cqe-size",
            "Emulated backend: the bytes in a completion queue entry", Cqe.LARGE_SIZE,
            List.of(Cqe.SIZE, Cqe.LARGE_SIZE));
    private static final Option<Boolean> ATOMICS = Option.flag("atomics",
            "Emulated backend: whether the firmware has atomics, both standard and masked", true);
    private static final Option<Boolean> WRITE_COMBINING = Option.flag("write-combining",
            "Emulated backend: whether the kernel offers the BlueFlame page", true);
    private static final Option<Boolean> SHRINKING_WQES = Option.flag("shrinking-wqes",
            "Emulated backend: whether the kernel lets a send take a varying number of small slots", false);

    static final List<Option<?>> OPTIONS =
            List.of(LinkLayer.OPTION, CQE_SIZE, ATOMICS, WRITE_COMBINING, SHRINKING_WQES);

    static Variant of(Settings settings) {
        boolean ethernet = LinkLayer.isEthernet(settings);
        return new Variant(ethernet, settings.get(CQE_SIZE), settings.get(ATOMICS), settings.get(WRITE_COMBINING),
                settings.get(SHRINKING_WQES));
    }

    int capabilities() {
        return (cqeSize == Cqe.SIZE ? 0 : ContextAbi.LARGE_CQE) | (shrinkingWqes ? ContextAbi.SHRINKING_WQES : 0);
    }

    int abiVersion() {
        return capabilities() == 0 ? ContextAbi.VERSION_WITHOUT_CAPABILITIES : ContextAbi.VERSION;
    }
}
