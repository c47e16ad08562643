/**
 * OpenCL devices that have shared virtual memory.
 *
 * <p>A stream is a {@code cl_command_queue}, a module a {@code cl_program}, and a kernel a {@code cl_kernel}. OpenCL has
 * no match for the SPI's contexts and events, so those two are small structs on the C heap, where the driver's next
 * revision finds them: see {@code ContextState} and {@code Events}. A change of their layout is a change of the driver's
 * handle format. No two of a context's mutexes are ever held together.
 */
@NullMarked
package dev.hotbay.driver.opencl.internal;

import org.jspecify.annotations.NullMarked;
