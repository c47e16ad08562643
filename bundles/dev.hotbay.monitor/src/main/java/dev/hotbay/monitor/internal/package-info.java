/** Health checks and JMX metrics. */
@NullMarked
package dev.hotbay.monitor.internal;

import org.jspecify.annotations.NullMarked;
