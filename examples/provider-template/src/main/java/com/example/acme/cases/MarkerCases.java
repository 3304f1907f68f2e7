package com.example.acme.cases;

import static org.junit.jupiter.api.Assertions.assertEquals;

import com.example.acme.AcmeVerbs;
import io.verbatim.Operation;
import io.verbatim.QueuePair;
import io.verbatim.SendRequest;
import io.verbatim.conformance.Bench;
import io.verbatim.conformance.Case;
import io.verbatim.conformance.End;

final class MarkerCases {
    private MarkerCases() {
    }

    @Case("acme.1")
    static void completesAfterEarlierRequestsAndFreesTheirSlots(Bench bench) {
        End near = bench.connect();
        QueuePair queuePair = near.queuePair();
        AcmeVerbs verbs = queuePair.extension(AcmeVerbs.class).orElseThrow();
        near.peer().receive(1, 0, 64);
        queuePair.postSend(near.send(0, 30));

        Operation completed = near.complete(new SendRequest().vendor(verbs.marker())).operation();

        assertEquals(Operation.VENDOR, completed);
        assertEquals(queuePair.spec().sendDepth(), queuePair.freeSendSlots());
        near.peer().assertGot(0, 0, 30);
    }
}
