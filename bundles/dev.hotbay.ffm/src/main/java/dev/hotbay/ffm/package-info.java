/**
 * Calls into C libraries: finding them, calling them fast, and recording calls for later.
 *
 * <p>Everything here trusts raw addresses. It is for authors of drivers and providers, not for applications.
 *
 * <h2>Declaring a binding</h2>
 *
 * One class mirrors one header and is marked {@link dev.hotbay.ffm.CHeader}. Loading it touches no native code, so a
 * test can read its {@code static final} fields and compare each with what the C compiler makes of the header:
 *
 * <ul>
 *   <li>a {@link dev.hotbay.ffm.CFunction} is a function, under the name of its real symbol;
 *   <li>a {@link java.lang.foreign.GroupLayout} is a struct or union, named as its C type, with members named as its
 *       fields and explicit padding;
 *   <li>an {@code int} or {@code long} is a constant. Its C name is the field's, unless {@link dev.hotbay.ffm.CName}
 *       gives another. Numbers that the header does not define belong in another class.
 * </ul>
 *
 * {@snippet :
 * @CHeader("cuda.h")
 * final class Cuda {
 *     static final int CUDA_SUCCESS = 0;
 *     static final StructLayout LOCATION =
 *             structLayout(JAVA_INT.withName("type"), JAVA_INT.withName("id")).withName("CUmemLocation");
 *     static final CFunction MEM_ALLOC = CFunction.of("cuMemAlloc_v2", JAVA_INT, ADDRESS, JAVA_LONG);
 * }
 * }
 *
 * <h2>Calling</h2>
 *
 * Integers and pointers all travel as {@code long}. Out-parameters go in {@link dev.hotbay.ffm.Scratch}.
 *
 * {@snippet :
 * LibrarySearch search = new LibrarySearch(configuredPath, "libcuda.so.1");
 * NativeLibrary cuda = search.find().orElseThrow(() -> new IllegalStateException(search.reason()));
 * try (Scratch out = Scratch.take(8)) {
 *     int code = (int) cuda.function(Cuda.MEM_ALLOC).call(out.address(), bytes);
 *     long pointer = out.getLong(0);
 * }
 * }
 *
 * <p>Nothing in this package keeps a reference to a caller's classes, so a stopped bundle's loader can be collected
 * while its {@link dev.hotbay.ffm.RecordedCalls} are still held.
 */
@Export
@Version("1.1.0")
@NullMarked
package dev.hotbay.ffm;

import org.jspecify.annotations.NullMarked;
import org.osgi.annotation.bundle.Export;
import org.osgi.annotation.versioning.Version;
