/** What is compared with what. A suite times nothing itself: it starts Hotbay's workers and the peers in turn. */
@NullMarked
package dev.hotbay.bench.internal.suites;

import org.jspecify.annotations.NullMarked;
