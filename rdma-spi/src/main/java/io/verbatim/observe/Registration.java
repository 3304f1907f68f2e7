package io.verbatim.observe;

import io.verbatim.Device;
import java.lang.management.ManagementFactory;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServerFactory;
import javax.management.ObjectName;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Names MBeans and keeps them in the platform's server. Its failures are only logged: a device works without one. */
final class Registration {
    private static final Logger LOG = LoggerFactory.getLogger(Registration.class);

    private Registration() {
    }

    static boolean serverRuns() {
        return !MBeanServerFactory.findMBeanServer(null).isEmpty();
    }

    /** Takes the lowest free index, so that a device which is opened again keeps its name. */
    static @Nullable Runnable register(Device device) {
        String prefix = "io.verbatim:type=Device,provider=" + value(device.info().provider()) + ",name="
                + value(device.info().name()) + ",index=";
        for (int index = 0;; index++) {
            try {
                ObjectName name = new ObjectName(prefix + index);
                if (!ManagementFactory.getPlatformMBeanServer().isRegistered(name)) {
                    ManagementFactory.getPlatformMBeanServer().registerMBean(new DeviceBean(device), name);
                    return () -> unregister(name);
                }
            } catch (InstanceAlreadyExistsException taken) {
                LOG.trace("Another device took the index first", taken);
            } catch (JMException | RuntimeException refused) {
                LOG.warn("Cannot register an MBean for {}: {}", device, refused.toString());
                return null;
            }
        }
    }

    private static void unregister(ObjectName name) {
        try {
            ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
        } catch (JMException | RuntimeException refused) {
            LOG.warn("Cannot unregister the MBean {}: {}", name, refused.toString());
        }
    }

    private static String value(String text) {
        return text.matches("[\\w.-]+") ? text : ObjectName.quote(text);
    }
}
