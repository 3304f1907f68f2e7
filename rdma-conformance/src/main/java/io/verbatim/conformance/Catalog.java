package io.verbatim.conformance;

import static io.verbatim.VerbsException.Reason.INVALID_ARGUMENT;

import io.verbatim.VerbsException;
import io.verbatim.conformance.cases.StandardCases;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The standard rules and cases, joined with those of one provider. */
final class Catalog {
    private static final Rule DEVIATIONS_NAME_CASES = new Rule("0.1", "Declarations", "A deviation names a case.");

    private final Map<String, Rule> rules = new LinkedHashMap<>();
    private final List<CaseMethod> cases;
    private final List<Deviation> deviations;

    Catalog(Declarations declared) {
        for (Rule rule : Stream.concat(RuleBook.read().stream(), declared.rules.stream()).toList()) {
            if (rules.put(rule.number(), rule) != null) {
                throw Declarations.mistake("Rule " + rule.number() + " is declared twice.");
            }
        }
        List<Rule> order = List.copyOf(rules.values());
        cases = Stream.concat(StandardCases.classes().stream(), declared.caseClasses.stream())
                .flatMap(holder -> CaseMethod.allIn(holder, rules).stream())
                .sorted(Comparator.<CaseMethod>comparingInt(each -> order.indexOf(each.rule()))
                        .thenComparing(CaseMethod::name))
                .toList();
        deviations = declared.deviations;
        checkCases();
    }

    private void checkCases() {
        Set<String> names = new HashSet<>();
        Set<String> unchecked = new LinkedHashSet<>(rules.keySet());
        for (CaseMethod each : cases) {
            unchecked.remove(each.rule().number());
            if (!names.add(each.name())) {
                throw Declarations.mistake("Two cases are named " + each.name() + ". Rename a class or a method.");
            }
        }
        if (!unchecked.isEmpty()) {
            throw Declarations
                    .mistake("No case checks the rules " + unchecked + ". Name their class in a \"cases\" line.");
        }
    }

    /** The cases that any of the selectors picks; all, if there are no selectors. */
    List<CaseMethod> select(List<String> selectors) {
        for (String selector : selectors) {
            if (cases.stream().noneMatch(each -> each.isSelectedBy(selector))) {
                throw new VerbsException(INVALID_ARGUMENT,
                        "No rule or case is called \"" + selector + "\". Give a rule "
                                + "of docs/verbs-rules.md (7.1), a chapter (7) or a case (Send.deliversItsBytes).");
            }
        }
        return cases.stream().filter(each -> selectors.isEmpty() || selectors.stream().anyMatch(each::isSelectedBy))
                .toList();
    }

    Stream<Deviation> deviationsOf(CaseMethod each) {
        return deviations.stream().filter(deviation -> deviation.caseName().equals(each.name()));
    }

    /** A failure for each deviation that names no case, whether or not its condition holds. */
    List<Result> strayDeviations() {
        return deviations.stream()
                .filter(deviation -> cases.stream().noneMatch(each -> each.name().equals(deviation.caseName())))
                .map(stray -> new Result(stray.caseName(), DEVIATIONS_NAME_CASES, Outcome.FAILED,
                        "The deviation at " + stray.origin() + " names no case. Correct or remove it.", Duration.ZERO,
                        null))
                .toList();
    }
}
