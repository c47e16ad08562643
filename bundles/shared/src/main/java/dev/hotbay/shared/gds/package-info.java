/** Direct storage over cuFile and hipFile, which have one shape. */
@NullMarked
package dev.hotbay.shared.gds;

import org.jspecify.annotations.NullMarked;
