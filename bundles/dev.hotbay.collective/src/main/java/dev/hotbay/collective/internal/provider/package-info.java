/** The installed providers: which revision of each serves, and the passing of communicators among revisions. */
@NullMarked
package dev.hotbay.collective.internal.provider;

import org.jspecify.annotations.NullMarked;
