package io.verbatim.architecture;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class RulesTest {
    private static final JavaClasses PUBLISHED = new ClassFileImporter()
            .withImportOption(ImportOption.Predefined.DO_NOT_INCLUDE_TESTS).importPackages("io.verbatim");

    @ParameterizedTest
    @EnumSource
    void holds(Rule rule) {
        rule.definition().check(PUBLISHED);
    }

    @Test
    void theRulesSeeEveryModuleOfTheBom() throws IOException {
        List<String> inBom = Pattern.compile("<artifactId>((?:rdma|provider)-.*)</artifactId>")
                .matcher(Files.readString(Path.of("../verbatim-bom/pom.xml"))).results().map(match -> match.group(1))
                .toList();

        assertThat(Arrays.stream(Part.values()).filter(part -> PUBLISHED.stream().anyMatch(part::owns))
                .map(part -> part.artifact)).containsExactlyInAnyOrderElementsOf(inBom);
    }

    @Test
    void aPackageTellsItsModule() {
        for (JavaClass type : PUBLISHED) {
            assertThat(type.getSource().orElseThrow().getUri().toString())
                    .contains("/" + Part.of(type).orElseThrow().artifact + "/");
        }
    }
}
