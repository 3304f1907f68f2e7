package io.verbatim.uverbs.driver;

import io.verbatim.spi.DeviceEvents;
import io.verbatim.spi.Settings;
import io.verbatim.uverbs.DeviceAttributes;
import io.verbatim.uverbs.Uverbs;
import io.verbatim.uverbs.VendorData;
import org.jspecify.annotations.Nullable;

/** What the constructor of a {@link UverbsDevice} works with. It must call {@link #getContext} until one succeeds. */
public final class DeviceCreation {
    private final Uverbs uverbs;
    private final Settings settings;
    private final DeviceEvents events;
    private final Resources resources;
    private @Nullable DeviceAttributes attributes;

    DeviceCreation(Uverbs uverbs, Settings settings, DeviceEvents events) {
        this.uverbs = uverbs;
        this.settings = settings;
        this.events = events;
        resources = new Resources(uverbs);
        resources.onRelease(uverbs::close);
    }

    public Uverbs uverbs() {
        return uverbs;
    }

    public Settings settings() {
        return settings;
    }

    /** Released when the device closes, before the context itself. It may be added to later. */
    public Resources resources() {
        return resources;
    }

    /** See {@link Uverbs#getContext}. */
    public void getContext(VendorData data) {
        uverbs.getContext(data, events);
    }

    /** Queries the device with a private part. A driver that needs none just reads {@link UverbsDevice#attributes}. */
    public DeviceAttributes queryDevice(VendorData data) {
        attributes = uverbs.queryDevice(data);
        return attributes;
    }

    DeviceAttributes attributes() {
        return attributes == null ? queryDevice(VendorData.NONE) : attributes;
    }
}
