package io.verbatim.conformance;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a static method that takes a {@link Bench} as a case. The case is named after its class, less the ending
 * {@code Cases}, and its method: {@code Send.deliversItsBytes}. It fails by throwing.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.METHOD)
public @interface Case {
    /** The number of the rule that it checks, such as "7.1". */
    String value();
}
