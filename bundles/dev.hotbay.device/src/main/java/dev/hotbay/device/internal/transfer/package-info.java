/** Plans and runs copies and fills: dense, strided and batched, blocking and queued. It has no lock but one leaf. */
@NullMarked
package dev.hotbay.device.internal.transfer;

import org.jspecify.annotations.NullMarked;
