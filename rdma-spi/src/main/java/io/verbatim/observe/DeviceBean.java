package io.verbatim.observe;

import io.verbatim.Device;
import io.verbatim.VerbsException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import javax.management.Attribute;
import javax.management.AttributeList;
import javax.management.AttributeNotFoundException;
import javax.management.DynamicMBean;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ReflectionException;
import javax.management.openmbean.CompositeDataSupport;
import javax.management.openmbean.CompositeType;
import javax.management.openmbean.OpenDataException;
import javax.management.openmbean.OpenType;
import javax.management.openmbean.SimpleType;
import javax.management.openmbean.TabularData;
import javax.management.openmbean.TabularDataSupport;
import javax.management.openmbean.TabularType;

/**
 * A device, read-only and in open types, so that a console needs none of our classes. It is dynamic because each
 * provider has counters of its own.
 */
final class DeviceBean implements DynamicMBean {
    private static final String POOLS = "pools";
    private static final String PORTS = "ports";

    private final Device device;

    DeviceBean(Device device) {
        this.device = device;
    }

    @Override
    public Object getAttribute(String name) throws AttributeNotFoundException {
        Object value = snapshot().get(name);
        if (value == null) {
            throw new AttributeNotFoundException(device + " has no attribute " + name + ", or is closed");
        }
        return value;
    }

    @Override
    public AttributeList getAttributes(String[] names) {
        Map<String, Object> all = snapshot();
        return new AttributeList(List.of(names).stream().filter(all::containsKey)
                .map(name -> new Attribute(name, all.get(name))).toList());
    }

    @Override
    public MBeanInfo getMBeanInfo() {
        MBeanAttributeInfo[] attributes = snapshot().entrySet().stream()
                .map(each -> each.getValue() instanceof TabularData table
                        ? readOnly(each.getKey(), TabularData.class, table.getTabularType().getDescription())
                        : readOnly(each.getKey(), Long.class, "Counted since the device was opened"))
                .toArray(MBeanAttributeInfo[]::new);
        return new MBeanInfo(Device.class.getName(), "The RDMA device " + device, attributes, null, null, null);
    }

    @Override
    public void setAttribute(Attribute attribute) throws AttributeNotFoundException {
        throw new AttributeNotFoundException("A device has no writable attribute");
    }

    @Override
    public AttributeList setAttributes(AttributeList attributes) {
        return new AttributeList();
    }

    @Override
    public Object invoke(String operation, Object[] arguments, String[] signature) throws ReflectionException {
        throw new ReflectionException(new NoSuchMethodException(operation), "A device has no operations");
    }

    /** Empty once the device is closed. */
    private Map<String, Object> snapshot() {
        try {
            Map<String, Object> all = new LinkedHashMap<>(device.counters());
            all.put(POOLS, table("Pool", "The pools that objects draw on", List.of("name", "capacity", "in_use"),
                    List.of(SimpleType.STRING, SimpleType.LONG, SimpleType.LONG), device.pools(),
                    pool -> List.of(pool.name(), pool.capacity(), pool.inUse())));
            all.put(PORTS, table("Port", "The ports", List.of("number", "state", "mtu"),
                    List.of(SimpleType.INTEGER, SimpleType.STRING, SimpleType.INTEGER), device.ports(),
                    port -> List.of(port.number(), port.state().name(), port.activeMtu())));
            return all;
        } catch (VerbsException | OpenDataException failure) {
            if (failure instanceof VerbsException refusal && refusal.reason() == VerbsException.Reason.CLOSED) {
                return Map.of();
            }
            throw withoutCause(failure);
        }
    }

    /** A remote console could not deserialize the cause. */
    private IllegalStateException withoutCause(Exception failure) {
        return new IllegalStateException("Cannot read " + device + ": " + failure.getMessage());
    }

    /** The first column is the key. */
    private static <T> TabularData table(String rowName, String description, List<String> columns,
            List<OpenType<?>> types, List<T> items, Function<T, List<Object>> cells) throws OpenDataException {
        String[] names = columns.toArray(String[]::new);
        CompositeType row = new CompositeType(rowName, rowName, names, names, types.toArray(OpenType<?>[]::new));
        TabularData table = new TabularDataSupport(
                new TabularType(rowName + "s", description, row, new String[]{names[0]}));
        for (T item : items) {
            table.put(new CompositeDataSupport(row, names, cells.apply(item).toArray()));
        }
        return table;
    }

    private static MBeanAttributeInfo readOnly(String name, Class<?> type, String description) {
        return new MBeanAttributeInfo(name, type.getName(), description, true, false, false);
    }
}
