package io.verbatim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.verbatim.spi.Settings;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConfigurationTest {
    private final Properties system = new Properties();
    private final Map<String, String> environment = new HashMap<>();

    @TempDir
    Path classPath;

    @Test
    void eachSourceOverridesTheOneBefore() throws IOException {
        assertThat(settings(load()).device()).isEmpty();

        Files.writeString(classPath.resolve("verbatim.properties"), "verbatim.device=resource\nverbatim.gid-index=3");
        assertThat(settings(load()).device()).contains("resource");

        environment.put("VERBATIM_CONFIG", file("named", "verbatim.device=file"));
        assertThat(settings(load()).device()).contains("file");

        environment.put("VERBATIM_DEVICE", "environment");
        assertThat(settings(load()).device()).contains("environment");

        system.setProperty("verbatim.device", "property");
        assertThat(settings(load()).device()).contains("property");

        Settings last = settings(load().with("device", "code"));
        assertThat(last.device()).contains("code");
        assertThat(last.gidIndex()).hasValue(3);
    }

    @Test
    void onlyTheStrongestConfigKeyIsFollowed() throws IOException {
        environment.put("VERBATIM_CONFIG", "missing");
        system.setProperty("verbatim.config", file("named", "verbatim.device=file"));

        assertThat(settings(load()).device()).contains("file");
    }

    @Test
    void aMissingFileSaysWhoNamedIt() {
        environment.put("VERBATIM_CONFIG", classPath.resolve("missing").toString());

        assertThatThrownBy(this::load).hasMessageContainingAll("missing", "environment variable VERBATIM_CONFIG");
    }

    @Test
    void variablesMayBeQuotedOrEmptyOrSomeoneElses() throws IOException {
        environment.putAll(Map.of("VERBATIM_PORT_NUMBER", " \"2\"\r", "VERBATIM_DEVICE", "", "PATH", "/bin"));

        assertThat(load().entries()).hasSize(1);
        assertThat(settings(load()).portNumber()).hasValue(2);
    }

    @Test
    void twoSpellingsOfOnePropertyMustAgree() {
        system.putAll(Map.of("verbatim.gid-index", "1", "verbatim.gid_index", "2"));

        assertThatThrownBy(this::load).hasMessageContainingAll("set twice", "system property verbatim.gid_index");
    }

    @Test
    void laterCallsWinAndLeaveTheOriginalAlone() throws IOException {
        Configuration first = Configuration.empty().with("verbatim.device", "first");
        Configuration second = first.with("config", file("named", "verbatim.device=second"));

        assertThat(settings(second.with("device", "third")).device()).contains("third");
        assertThat(settings(second).device()).contains("second");
        assertThat(settings(first).device()).contains("first");
    }

    private String file(String name, String content) throws IOException {
        return Files.writeString(classPath.resolve(name), content).toString();
    }

    private Configuration load() throws IOException {
        try (URLClassLoader loader = new URLClassLoader(new URL[]{classPath.toUri().toURL()}, null)) {
            return Configuration.load(system, environment, loader);
        }
    }

    private static Settings settings(Configuration configuration) {
        return Settings.of(configuration, "acme", List.of());
    }
}
