package io.verbatim;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableList;
import com.google.common.util.concurrent.internal.InternalFutures;
import com.google.inject.Guice;
import io.verbatim.fixture.GuiceApplication;
import io.verbatim.fixture.ListedProvider;
import io.verbatim.fixture.PlainApplication;
import io.verbatim.fixture.UncreatableProvider;
import io.verbatim.spi.Provider;
import java.io.File;
import java.io.IOException;
import java.lang.classfile.ClassFile;
import java.lang.classfile.attribute.ModuleAttribute;
import java.lang.constant.ClassDesc;
import java.lang.constant.ModuleDesc;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.aopalliance.intercept.Interceptor;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;

class DiscoveryTest {
    private static final String MODULE = "application";
    private static final List<Class<?>> CORE = List.of(Rdma.class, Logger.class);
    private static final List<Class<?>> CORE_AND_GUICE = List.of(Rdma.class, Logger.class, Guice.class,
            ImmutableList.class, InternalFutures.class, jakarta.inject.Provider.class, Interceptor.class);

    @TempDir
    Path application;

    @TempDir
    Path output;

    @Test
    void brokenRegistrationsKeepTheirReasonsAndHarmNoOther() throws IOException {
        Files.writeString(application.resolve("Garbage.class"), "not a class file");
        register("no.such.Provider", "Garbage", DiscoveryTest.class.getName(), UncreatableProvider.class.getName(),
                ListedProvider.class.getName());

        try (URLClassLoader loader = new URLClassLoader(new URL[]{application.toUri().toURL()})) {
            List<ProviderInfo> found = ProviderRegistry.discover(loader).providers(Configuration.empty());

            assertThat(found).filteredOn(ProviderInfo::isAvailable).map(ProviderInfo::name).containsExactly("soft");
            assertThat(found.toString()).contains("no.such.Provider", "ClassFormatError", "DiscoveryTest not a subtype",
                    "UnsatisfiedLinkError: no libacme");
        }
    }

    @Test
    void aLoaderThatAlwaysFailsEndsTheSearch() {
        ClassLoader failing = new ClassLoader() {
            @Override
            public Enumeration<URL> getResources(String name) throws IOException {
                throw new IOException("disk gone");
            }
        };

        assertThat(ProviderRegistry.discover(failing).providers(Configuration.empty())).singleElement().asString()
                .contains("disk gone");
    }

    @Test
    void worksOnTheClassPathWithoutGuice() throws Exception {
        copyFixtures();
        register(UncreatableProvider.class.getName(), ListedProvider.class.getName());

        assertThat(run("--class-path", path(CORE), PlainApplication.class.getName()))
                .contains("opened soft0 in module null", "no libacme");
    }

    @Test
    void worksOnTheClassPathWithGuice() throws Exception {
        copyFixtures();
        register(ListedProvider.class.getName());

        assertThat(run("--class-path", path(CORE_AND_GUICE), GuiceApplication.class.getName()))
                .contains("injected soft0 in module null");
    }

    @Test
    void worksOnTheModulePathWithoutGuice() throws Exception {
        copyFixtures();
        declareModule("java.base", "io.verbatim");

        assertThat(run("--module-path", path(CORE), "--module", MODULE + "/" + PlainApplication.class.getName()))
                .contains("opened soft0 in module io.verbatim", "no libacme");
    }

    @Test
    void worksOnTheModulePathWithGuice() throws Exception {
        copyFixtures();
        declareModule("java.base", "io.verbatim", "com.google.guice", "com.google.common", "jakarta.inject");

        assertThat(run("--module-path", path(CORE_AND_GUICE), "--module",
                MODULE + "/" + GuiceApplication.class.getName())).contains("injected soft0 in module io.verbatim");
    }

    private void register(String... classes) throws IOException {
        Path services = Files.createDirectories(application.resolve("META-INF/services"));
        Files.write(services.resolve(Provider.class.getName()), List.of(classes));
    }

    private void declareModule(String... required) throws IOException {
        Files.write(application.resolve("module-info.class"),
                ClassFile.of().buildModule(ModuleAttribute.of(ModuleDesc.of(MODULE), module -> {
                    Stream.of(required).forEach(name -> module.requires(ModuleDesc.of(name), 0, null));
                    module.provides(ClassDesc.of(Provider.class.getName()),
                            ClassDesc.of(UncreatableProvider.class.getName()),
                            ClassDesc.of(ListedProvider.class.getName()));
                })));
    }

    private void copyFixtures() throws IOException {
        String folder = ListedProvider.class.getPackageName().replace('.', '/');
        Path target = Files.createDirectories(application.resolve(folder));
        try (Stream<Path> classes = Files.list(location(ListedProvider.class).resolve(folder))) {
            for (Path file : classes.toList()) {
                Files.copy(file, target.resolve(file.getFileName()));
            }
        }
    }

    private String path(List<Class<?>> libraries) {
        return String.join(File.pathSeparator, Stream.concat(Stream.of(application),
                libraries.stream().map(DiscoveryTest::location)).map(Path::toString).toList());
    }

    private static Path location(Class<?> type) {
        return Path.of(URI.create(type.getProtectionDomain().getCodeSource().getLocation().toString()));
    }

    private String run(String... arguments) throws IOException, InterruptedException {
        List<String> command =
                new ArrayList<>(List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Dguice_bytecode_gen_option=DISABLED"));
        command.addAll(List.of(arguments));
        Path log = output.resolve("log");
        ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
        builder.environment().keySet().removeIf(name -> name.startsWith("VERBATIM_"));
        builder.environment().put("VERBATIM_PROVIDER", "soft");
        Process process = builder.start();
        try {
            assertThat(process.waitFor(2, TimeUnit.MINUTES)).as("the application ended").isTrue();
        } finally {
            process.destroyForcibly();
        }
        String printed = Files.readString(log);
        assertThat(process.exitValue()).as(printed).isZero();
        assertThat(printed).doesNotContain("WARNING");
        return printed;
    }
}
