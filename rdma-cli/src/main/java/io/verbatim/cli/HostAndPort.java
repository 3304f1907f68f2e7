package io.verbatim.cli;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** {@code HOST:PORT}, with an IPv6 address in brackets. */
final class HostAndPort {
    private static final Pattern FORM = Pattern.compile("(\\[[^\\]]+\\]|[^:\\[\\]]+):([0-9]{1,5})");
    private static final String OCTET = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
    private static final Pattern IPV4 = Pattern.compile(OCTET + "(\\." + OCTET + "){3}");

    private HostAndPort() {
    }

    static InetSocketAddress parse(String text) {
        Matcher parts = FORM.matcher(text);
        if (!parts.matches() || Integer.parseInt(parts.group(2)) > 0xffff) {
            throw new TypeConversionException("'" + text + "' is not HOST:PORT, such as 10.0.0.1:7174 or [::1]:7174");
        }
        String host = parts.group(1);
        // Java would read 10.1.2 as 10.1.0.2, and ask a name server about 10.1.2.300.
        if (host.matches("[0-9.]+") && !IPV4.matcher(host).matches()) {
            throw new TypeConversionException("'" + host + "' is not an IPv4 address, such as 10.0.0.1");
        }
        try {
            return new InetSocketAddress(InetAddress.getByName(host), Integer.parseInt(parts.group(2)));
        } catch (UnknownHostException unknown) {
            throw new TypeConversionException("the host '" + host + "' has no address");
        }
    }

    static String format(InetSocketAddress address) {
        String host = address.getAddress().getHostAddress();
        return (address.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + address.getPort();
    }
}
