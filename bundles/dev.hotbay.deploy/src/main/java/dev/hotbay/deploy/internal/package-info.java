/**
 * Brings Hotbay's own bundles into a running framework: in the right order, and one core at a time.
 *
 * <p>Locks are taken in the order {@code Deployer}, {@code Singles}. Neither is taken inside a bundle event, since
 * both are held while bundles start and stop.
 */
@NullMarked
package dev.hotbay.deploy.internal;

import org.jspecify.annotations.NullMarked;
