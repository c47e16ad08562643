/** The results, as a table, as JSON and as a page. */
@NullMarked
package dev.hotbay.bench.internal.report;

import org.jspecify.annotations.NullMarked;
