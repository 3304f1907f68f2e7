package io.verbatim.uverbs.driver;

import io.verbatim.Capabilities;
import io.verbatim.Configuration;
import io.verbatim.VerbsException;
import io.verbatim.VerbsException.Reason;
import io.verbatim.spi.CompletionSink;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceMatch;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.Drivers;

/** A made-up driver whose completion queue takes memory before and after its kernel object is made. */
class AcmeProvider extends UverbsProvider {
    UverbsDevice open(RecordingKernel kernel) {
        return (UverbsDevice) Drivers.open(this, kernel.uverbs, Settings.of(Configuration.empty(), name(), options()),
                (_, _) -> {
                });
    }

    @Override
    public String name() {
        return "acme";
    }

    @Override
    public String description() {
        return "A made-up adapter";
    }

    @Override
    public int spiVersion() {
        return SPI_VERSION;
    }

    @Override
    protected DeviceMatch match() {
        return DeviceMatch.of("acme_ib", 0).withPci(1, 1).withAbiVersions(1, 1);
    }

    @Override
    protected UverbsDevice newDevice(DeviceCreation creation) {
        creation.getContext(VendorData.NONE);
        return new UverbsDevice(creation) {
            @Override
            protected void describe(Capabilities.Builder capabilities) {
            }

            @Override
            protected UverbsCompletionQueue newCompletionQueue(CompletionQueueCreation queue) {
                return new Completions(queue);
            }

            @Override
            protected UverbsQueuePair newQueuePair(QueuePairCreation queuePair) {
                throw new UnsupportedOperationException();
            }
        };
    }

    private static final class Completions extends UverbsCompletionQueue {
        Completions(CompletionQueueCreation creation) {
            super(creation);
            creation.resources().allocateDma(1);
            creation.create(creation.setup().capacity(), VendorData.NONE);
            if (creation.setup().singleThreaded()) {
                throw new VerbsException(Reason.UNSUPPORTED, "The driver gave up late");
            }
            creation.resources().allocateDma(1);
        }

        @Override
        public int capacity() {
            return 1;
        }

        @Override
        public int poll(CompletionSink sink, int limit) {
            return 0;
        }

        @Override
        public void arm(boolean solicitedOnly) {
        }
    }
}
