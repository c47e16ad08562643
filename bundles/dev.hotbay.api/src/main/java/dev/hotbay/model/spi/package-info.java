/**
 * What an inference engine implements: an {@link dev.hotbay.model.spi.Engine} opens a {@link
 * dev.hotbay.model.spi.Session} for each model, and a session has a {@link dev.hotbay.model.spi.Runner} for each run
 * that is going on.
 *
 * <p>An engine is thin: it translates calls and errors. Hotbay checks names, types and shapes, holds the memory, stages
 * what the engine cannot reach, keeps time, and closes everything in order: runners, then their session, then the
 * engine. Every call into an engine is made on a platform thread.
 *
 * <h2>Upgrades</h2>
 *
 * <p>Of the engines of one kind, that of the highest bundle version that starts serves. Hotbay opens each model on it
 * beside the old session, switches, closes the old session when its runs have ended, and stops the old engine. So two
 * revisions, each with its own native library, must be able to run in one process. When an engine's service is
 * unregistered, that call returns only once the engine has been stopped.
 *
 * <p>An output is a view of a {@link dev.hotbay.model.spi.Block}, which is Hotbay's memory. It refers to no object,
 * deleter or code of the engine, so it stays valid after its session, its engine and the engine's library have gone.
 * Hotbay keeps only the API's own records from an engine. For its class loader to be collected, a stopped engine must
 * leave no thread, no upcall stub and no value in a thread-local variable, since the threads are its callers'.
 */
@Export
@Version("1.0.0")
@NullMarked
package dev.hotbay.model.spi;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
