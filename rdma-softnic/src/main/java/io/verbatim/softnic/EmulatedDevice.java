package io.verbatim.softnic;

import io.verbatim.softnic.model.DeviceModel;
import java.util.List;

/** An extension of every emulated device, by which a test looks behind the driver. */
public interface EmulatedDevice {
    /** The first hardware rules that drivers have broken on this device. {@code device_faults} counts them all. */
    List<String> faults();

    DeviceModel model();
}
