package io.verbatim;

import io.verbatim.VerbsException.Reason;
import io.verbatim.internal.GuardedMemory;
import io.verbatim.spi.QueuePairDriver;
import java.lang.foreign.MemorySegment;
import java.util.Arrays;
import java.util.Objects;

/** What one queue pair accepts on its send queue. Drivers rely on these checks and repeat none. */
final class SendRules {
    private static final int SENDS = bits(Operation.SEND, Operation.SEND_WITH_IMMEDIATE,
            Operation.SEND_WITH_INVALIDATE);
    private static final int WRITES = bits(Operation.WRITE, Operation.WRITE_WITH_IMMEDIATE);

    private final ProtectionDomain domain;
    private final QueuePairLayout layout;
    private final int allowed;
    private final int notPlain;
    private final int notPlainInline;
    private final int maxBuffers;
    private final int maxReadBuffers;
    private final int maxInline;
    private final boolean datagram;
    private final boolean narrowAtomics;
    private final long maxBytes;

    SendRules(ProtectionDomain domain, QueuePairLayout layout, int datagramMtu) {
        this.domain = domain;
        this.layout = layout;
        Capabilities capabilities = domain.device().capabilities();
        allowed = bits(layout.operations().toArray(Operation[]::new));
        datagram = layout.type() == QueuePairType.UD;
        int plainOperations = datagram ? 0 : allowed & (SENDS | WRITES | SendFields.bit(Operation.READ));
        notPlain = ~(plainOperations | SendFields.SIGNALED | SendFields.SOLICITED | SendFields.FENCED
                | SendFields.HAS_REMOTE | SendFields.FIRST_HAS_DATA);
        notPlainInline = (notPlain | SendFields.bit(Operation.READ)) & ~SendFields.INLINE;
        maxBuffers = layout.sizes().sendBuffers();
        maxReadBuffers = (int) Math.min(maxBuffers, capabilities.limit(Limit.READ_BUFFERS));
        maxInline = layout.sizes().inlineBytes();
        narrowAtomics = capabilities.supports(Feature.MASKED_ATOMICS_32);
        maxBytes = datagram ? datagramMtu : Math.min(Integer.MAX_VALUE, capabilities.limit(Limit.MESSAGE_BYTES));
    }

    /** Whether this is a valid send, write or read of at most one buffer, which is all that most posts need to know. */
    boolean isPlainAndValid(SendFields request) {
        long bytes = request.totalLength();
        if ((request.flags & notPlain) == 0) {
            return bytes <= maxBytes && bytes <= request.remoteRoom;
        }
        return (request.flags & notPlainInline) == 0 && bytes <= maxInline && bytes <= request.remoteRoom
                && request.startsInAllocatedMemory();
    }

    /** Throws if the request may not be posted, saying why. */
    void check(SendFields request, QueuePairDriver driver) {
        Operation operation = request.operation;
        if (!request.has(allowed) || request.has(SendFields.NO_VERB)) {
            throw notAllowed(request);
        }
        checkBuffers(request);
        checkDestination(request);
        if (operation.isWrite() || operation == Operation.READ || operation.isAtomic()) {
            checkRemote(request);
        }
        if (operation.isAtomic()) {
            checkAtomic(request);
        } else if (operation == Operation.BIND_WINDOW) {
            checkBinding(request.binding());
        } else if (operation == Operation.VENDOR && !driver.accepts(request.vendorVerb())) {
            throw Failures.unsupported(domain.device(), "the verb " + request.vendorVerb());
        }
    }

    private void checkBuffers(SendFields request) {
        int most = switch (request.operation) {
            case READ -> maxReadBuffers;
            case LOCAL_INVALIDATE, BIND_WINDOW -> 0;
            default -> maxBuffers;
        };
        if (request.bufferCount() > most) {
            throw Require.invalid("It has " + request.bufferCount() + " buffers, but at most " + most + " are allowed"
                    + (most == maxBuffers ? ". Raise QueuePairSpec.withBuffers." : " for this operation."));
        }
        if (request.inline()) {
            checkInline(request);
        }
        if (request.totalLength() > maxBytes) {
            throw Require.invalid("It is longer than " + maxBytes + " bytes, " + (datagram
                    ? "the port's MTU, which limits a datagram."
                    : "the device's largest message. Split it into several requests."));
        }
    }

    private void checkInline(SendFields request) {
        if (!request.has(SENDS | WRITES)) {
            throw Require.invalid("Only sends and writes can be inline.");
        }
        if (request.totalLength() > maxInline) {
            throw Require.invalid("The queue pair takes at most " + maxInline + " inline bytes."
                    + " Raise QueuePairSpec.withInline, or send from a region without inline().");
        }
        for (int i = request.startsInAllocatedMemory() ? 1 : 0; i < request.bufferCount(); i++) {
            MemorySegment source = request.source(i);
            if (source == null) {
                throw Require.invalid("Inline data cannot be named by plain address. Use inlineData, or a region.");
            }
            if (!source.scope().isAlive()) {
                throw new VerbsException(Reason.CLOSED, "Its inline data lies in memory that has been closed.");
            }
            if (!source.isAccessibleBy(Thread.currentThread())) {
                throw Require.invalid("Its inline data lies in memory that is confined to another thread.");
            }
            if (request.length(i) > 0
                    && !GuardedMemory.isReachable(source, request.address(i) - source.address() + request.length(i))) {
                throw Require.invalid("Its inline data lies beyond the end of a mapped file that has been cut short.");
            }
        }
    }

    private void checkDestination(SendFields request) {
        if (request.has(SendFields.HAS_DESTINATION) != datagram) {
            throw Require.invalid(datagram
                    ? "A datagram needs a destination. Add to(addressHandle, queuePair, queueKey)."
                    : "Only a datagram takes a destination, and this queue pair is " + layout.type() + ".");
        }
        if (datagram) {
            AddressHandle destination = Objects.requireNonNull(request.destination);
            destination.lifetime.requireOpen();
            domain.requireOwn(destination, destination.domain);
        }
    }

    private static void checkRemote(SendFields request) {
        if (request.totalLength() > request.remoteRoom) {
            throw Require.invalid(request.has(SendFields.HAS_REMOTE)
                    ? "It runs outside the remote memory, which has " + request.remoteRoom + " bytes from that offset."
                    : "It names no remote memory. Add remote(memory, offset).");
        }
    }

    private void checkAtomic(SendFields request) {
        long width = request.totalLength();
        boolean narrow = width == Integer.BYTES && request.operation.isMaskedAtomic();
        if (request.bufferCount() != 1 || (width != Long.BYTES && !narrow)) {
            throw Require
                    .invalid("An atomic needs one buffer of 8 bytes for the old value. Add result(region, offset).");
        }
        if (narrow && !narrowAtomics) {
            throw Failures.unsupported(domain.device(), "masked atomics of 4 bytes");
        }
        if ((request.remoteAddress & (width - 1)) != 0) {
            throw Require.invalid("Its remote address, 0x" + Long.toHexString(request.remoteAddress)
                    + ", is not aligned to " + width + " bytes.");
        }
    }

    private void checkBinding(Binding binding) {
        binding.window.lifetime.requireOpen();
        binding.region.lifetime.requireOpen();
        domain.requireOwn(binding.window, binding.window.domain);
        domain.requireOwn(binding.region, binding.region.domain());
        binding.readKey();
    }

    private VerbsException notAllowed(SendFields request) {
        Operation operation = request.operation;
        if (request.has(SendFields.NO_VERB)) {
            return Require.invalid("Choose a verb first, such as send or write.");
        }
        if (!domain.device().capabilities().operations(layout.type()).contains(operation)) {
            return Failures.unsupported(domain.device(), operation + " on " + layout.type() + " queue pairs");
        }
        return Require.invalid("The queue pair did not declare " + operation + ". Create it with"
                + " QueuePairSpec.withExtraOperations(" + operation + ").");
    }

    private static int bits(Operation... operations) {
        return Arrays.stream(operations).mapToInt(SendFields::bit).reduce(0, (a, b) -> a | b);
    }
}
