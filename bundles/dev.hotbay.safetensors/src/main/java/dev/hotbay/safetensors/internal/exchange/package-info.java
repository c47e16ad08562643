/**
 * Passes shared memory between the processes of one user, over Unix sockets. The format is in {@code docs/sharing.md},
 * and {@code hotbay_attach.py} reads it too.
 */
@NullMarked
package dev.hotbay.safetensors.internal.exchange;

import org.jspecify.annotations.NullMarked;
