/** Compiles and starts a program that is given as a source file, by the rules of JEP 458 and JEP 512. */
@NullMarked
package dev.hotbay.internal.source;

import org.jspecify.annotations.NullMarked;
