package io.verbatim.conformance;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;

/** A case, found by its annotation. */
record CaseMethod(String name, Rule rule, List<Need> needs, Method method) {
    private static final String CLASS_ENDING = "Cases";

    static List<CaseMethod> allIn(Class<?> holder, Map<String, Rule> rules) {
        return Arrays.stream(holder.getDeclaredMethods()).filter(method -> method.isAnnotationPresent(Case.class))
                .map(method -> of(method, rules)).toList();
    }

    private static CaseMethod of(Method method, Map<String, Rule> rules) {
        Class<?> holder = method.getDeclaringClass();
        String prefix = holder.getSimpleName();
        String name =
                (prefix.endsWith(CLASS_ENDING) ? prefix.substring(0, prefix.length() - CLASS_ENDING.length()) : prefix)
                        + "." + method.getName();
        String number = method.getAnnotation(Case.class).value();
        Rule rule = rules.get(number);
        if (rule == null) {
            throw Declarations.mistake("Case " + name + " checks rule " + number + ", which does not exist.");
        }
        if (!Modifier.isStatic(method.getModifiers())
                || !List.of(method.getParameterTypes()).equals(List.of(Bench.class))) {
            throw Declarations.mistake("Case " + name + " must be static and take one Bench.");
        }
        CaseMethod.class.getModule().addReads(holder.getModule());
        if (!method.trySetAccessible()) {
            throw Declarations.mistake("Case " + name + " cannot be called. Add \"opens " + holder.getPackageName()
                    + " to io.verbatim.conformance;\" to its module.");
        }
        return new CaseMethod(name, rule, Stream.concat(needsOf(holder), needsOf(method)).toList(), method);
    }

    private static Stream<Need> needsOf(AnnotatedElement element) {
        Needs needs = element.getAnnotation(Needs.class);
        return needs == null ? Stream.empty() : Arrays.stream(needs.value());
    }

    /** Whether the selector is this case's name, its class's part of the name, its rule or its chapter's number. */
    boolean isSelectedBy(String selector) {
        return Stream.of(name, rule.number())
                .anyMatch(each -> each.equalsIgnoreCase(selector) || each.regionMatches(true, 0, selector + ".", 0,
                        selector.length() + 1));
    }

    void run(Bench bench) throws Throwable {
        try {
            method.invoke(null, bench);
        } catch (InvocationTargetException thrown) {
            throw Objects.requireNonNullElse(thrown.getCause(), thrown);
        }
    }
}
