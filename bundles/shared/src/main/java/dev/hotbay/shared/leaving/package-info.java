/** Lets what a bundle has begun or handed out go on working after the bundle has left. */
@NullMarked
package dev.hotbay.shared.leaving;

import org.jspecify.annotations.NullMarked;
