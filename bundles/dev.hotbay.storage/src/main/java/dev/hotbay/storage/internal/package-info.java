/**
 * The storage service: it checks each request and picks its path. Imports go one way, from here to {@code direct},
 * {@code transfer} and {@code posix}.
 */
@NullMarked
package dev.hotbay.storage.internal;

import org.jspecify.annotations.NullMarked;
