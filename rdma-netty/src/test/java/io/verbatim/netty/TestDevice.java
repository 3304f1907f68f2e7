package io.verbatim.netty;

import io.verbatim.Configuration;
import io.verbatim.Device;
import io.verbatim.Rdma;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;

/** The devices that the tests run on. */
public enum TestDevice {
    SIM("provider=sim"),
    SIM_IWARP("provider=sim link=iwarp"),
    SIM_AS_BETWEEN_PROCESSES("provider=sim force-shared-memory=true"),
    MLX5("provider=mlx5 backend=emulated"),
    QED_IWARP("provider=qed backend=emulated personality=iwarp"),
    QED_ON_IWARP_LINK("provider=qed backend=emulated personality=iwarp link=iwarp");

    public static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    /** Keeps the local link's ports apart from those of other programs. A child process is given its parent's. */
    static final String FOLDER = Objects.requireNonNullElseGet(System.getProperty("test.folder"),
            TestDevice::newFolder);

    private final String settings;

    TestDevice(String settings) {
        this.settings = settings;
    }

    /** Two in {@code mvn verify}, and the others with {@code -Dtest.otherDevices}. */
    static List<TestDevice> chosen() {
        EnumSet<TestDevice> usual = EnumSet.of(SIM, SIM_IWARP);
        return List.copyOf(Boolean.getBoolean("test.otherDevices") ? EnumSet.complementOf(usual) : usual);
    }

    public Configuration configuration() {
        Configuration configuration = Configuration.empty().with("local-folder", FOLDER);
        for (String setting : settings.split(" ", -1)) {
            String[] keyAndValue = setting.split("=", 2);
            configuration = configuration.with(keyAndValue[0], keyAndValue[1]);
        }
        return configuration;
    }

    Device open() {
        return Rdma.open(configuration());
    }

    private static String newFolder() {
        try {
            Path folder = Files.createTempDirectory("netty");
            Runtime.getRuntime().addShutdownHook(new Thread(() -> remove(folder)));
            return folder.toString();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static void remove(Path folder) {
        try (var files = Files.list(folder)) {
            for (Path file : files.toList()) {
                Files.deleteIfExists(file);
            }
            Files.delete(folder);
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }
}
