/**
 * Owners, quotas and leak reports.
 *
 * <p>The monitors of {@code ScopeRegistry}, {@code OwnerScope} and {@code RecordList} are leaves: nothing is closed or
 * logged under them.
 */
@NullMarked
package dev.hotbay.device.internal.scope;

import org.jspecify.annotations.NullMarked;
