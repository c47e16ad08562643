/** What every provider over a vendor's library needs: finding it by a setting, and naming its codes. */
@NullMarked
package dev.hotbay.shared.library;

import org.jspecify.annotations.NullMarked;
