package dev.hotbay.ffm;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a class whose {@code static final} fields mirror C declarations, as the package description sets out. */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.TYPE)
public @interface CHeader {
    /** {@return the headers that hold the declarations, as {@code #include} names them} */
    String[] value();
}
