/** What the drivers of vendors' runtimes have in common. */
@NullMarked
package dev.hotbay.shared.driver;

import org.jspecify.annotations.NullMarked;
