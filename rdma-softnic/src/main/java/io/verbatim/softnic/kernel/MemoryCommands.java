package io.verbatim.softnic.kernel;

import io.verbatim.Access;
import io.verbatim.AddressVector;
import io.verbatim.softnic.adapter.SoftAddressHandle;
import io.verbatim.softnic.adapter.SoftDomain;
import io.verbatim.softnic.adapter.SoftRegion;
import io.verbatim.softnic.adapter.SoftWindow;
import io.verbatim.softnic.kernel.HandleTable.Slot;
import io.verbatim.softnic.model.ContextModel;
import io.verbatim.uverbs.VendorData;
import io.verbatim.uverbs.kernel.Uverbs;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;

/** One context's commands on domains, regions, windows and address handles. The device's monitor guards it. */
final class MemoryCommands {
    final HandleTable<SoftDomain> domains;
    final HandleTable<SoftRegion> regions;
    final HandleTable<SoftWindow> windows;
    final HandleTable<SoftAddressHandle> addressHandles;
    private final KernelDevice device;

    MemoryCommands(KernelDevice device) {
        this.device = device;
        domains = new HandleTable<>(device, "domain");
        regions = new HandleTable<>(device, "region");
        windows = new HandleTable<>(device, "window");
        addressHandles = new HandleTable<>(device, "address handle");
    }

    int allocateDomain(ContextModel model, VendorData data) {
        return QueueCommands.withId(device.domainNumbers, number -> {
            SoftDomain domain = device.adapter.allocateDomain();
            askModel(() -> model.allocateDomain(number, data), domain::close);
            domains.put(number, domain, () -> {
                model.freeDomain(number);
                domain.close();
                device.domainNumbers.release(number);
            }, List.of());
            return number;
        });
    }

    Uverbs.Region register(ContextModel model, int domainHandle, MemorySegment memory, long address,
            OptionalInt chosenKey, Set<Access> access) {
        Slot<SoftDomain> domain = domains.slot(domainHandle);
        SoftRegion region = domain.object.register(memory, address, chosenKey, access);
        int key = region.localKey();
        askModel(() -> model.registerMemory(key, memory.byteSize(), access), region::close);
        int handle = regions.add(region, () -> {
            region.close();
            model.deregisterMemory(key);
        }, List.of(domain));
        return new Uverbs.Region(handle, key, region.remoteKey());
    }

    Uverbs.Window allocateWindow(ContextModel model, int domainHandle, VendorData data) {
        Slot<SoftDomain> domain = domains.slot(domainHandle);
        SoftWindow window = domain.object.allocateWindow();
        askModel(() -> model.allocateWindow(window.initialKey(), data), window::close);
        return new Uverbs.Window(windows.add(window, window::close, List.of(domain)), window.initialKey());
    }

    int createAddressHandle(ContextModel model, int domainHandle, AddressVector path, VendorData data) {
        Slot<SoftDomain> domain = domains.slot(domainHandle);
        SoftAddressHandle destination = domain.object.createAddressHandle(path);
        askModel(() -> model.createAddressHandle(path, device.adapter.link().macOf(path), data), destination::close);
        return addressHandles.add(destination, destination::close, List.of(domain));
    }

    /** Follows the destruction of the queues. */
    void destroyAll() {
        addressHandles.destroyAll();
        windows.destroyAll();
        regions.destroyAll();
        domains.destroyAll();
    }

    private static void askModel(Runnable question, Runnable undo) {
        try {
            question.run();
        } catch (RuntimeException refused) {
            undo.run();
            throw refused;
        }
    }
}
