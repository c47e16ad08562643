package dev.hotbay.python;

import dev.hotbay.device.Device;
import dev.hotbay.device.Tensor;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.osgi.annotation.versioning.ProviderType;

/**
 * The service that runs Python code. The process has one interpreter, which starts on first use and then stays.
 *
 * <p>Any thread may call. The code runs on a thread of the interpreter's while the caller waits; interrupting the
 * caller raises {@code KeyboardInterrupt} in that code, and {@link dev.hotbay.core.WaitInterruptedException} in the
 * caller. Where there is no usable Python, the methods throw {@link dev.hotbay.core.UnavailableException}.
 *
 * <p>Values cross in both directions as follows. Tensors share their memory; the rest is copied.
 *
 * <ul>
 *   <li>A {@link Tensor} arrives as a {@code hotbay.Tensor} that holds the memory by itself. Any DLPack or CUDA Array
 *       Interface producer comes back as a {@code Tensor}, which the caller closes.
 *   <li>{@code null} is {@code None}; {@link Boolean} is {@code bool}; {@link Long} (or {@link Integer}) is
 *       {@code int}; {@link Double} (or {@link Float}) is {@code float}; {@link String} (or {@link Path}) is
 *       {@code str}.
 *   <li>{@link List} is {@code list} (or {@code tuple}), and {@link java.util.Map} is {@code dict}, up to 32 deep.
 * </ul>
 *
 * {@snippet :
 * python.define("model", "import numpy\ndef square(t): return numpy.from_dlpack(t) ** 2");
 * try (Tensor squares = python.call(device, "model.square", input).getFirst()) {
 *     float[] values = squares.toFloatArray();
 * }
 * }
 */
@ProviderType
public interface Python {
    /**
     * Tells whether a module is installed, without running it.
     *
     * @param module such as {@code numpy}
     * @return false also where there is no usable Python
     */
    boolean canImport(String module);

    /**
     * Makes a module from source text, in place of any earlier one of that name.
     *
     * @param module the name by which it is called and imported
     * @param source its code, which runs now
     * @throws PythonException if the code raises, in which case an earlier module stays
     */
    void define(String module, String source);

    /**
     * Calls a function that returns tensors.
     *
     * @param device the default device during the call; its scope owns the tensors returned, wherever they are
     * @param function the module and the name, such as {@code model.square}; the module is imported if need be
     * @param arguments its positional arguments
     * @return no tensor for {@code None}, one for a tensor, and all those of a tuple or list
     * @throws PythonException if the function raises, or returns something else
     * @throws IllegalArgumentException if an argument has no Python form
     */
    List<Tensor> call(Device device, String function, @Nullable Object... arguments);

    /**
     * Calls a function that returns any value but {@code None}.
     *
     * @param <T> the Java form of that value
     * @param result its class, such as {@code Double.class} or {@code Map.class}
     * @param device as for {@link #call(Device, String, Object...)}
     * @param function the module and the name
     * @param arguments its positional arguments
     * @return the value
     * @throws PythonException if the function raises, or returns something else
     * @throws IllegalArgumentException if an argument has no Python form
     */
    <T> T call(Class<T> result, Device device, String function, @Nullable Object... arguments);

    /**
     * Runs a file as {@code __main__} on the interpreter's main thread, one script at a time, and waits for the threads
     * that it starts and the tasks that it gives to executors. An uncaught exception is printed on standard error, as {@code python} prints it.
     *
     * @param device the script's default device; what the script allocates belongs to the Python bundle's scope
     * @param script the file
     * @param arguments {@code sys.argv[1:]}
     * @return the exit status that {@code python} would have
     * @throws IllegalArgumentException if there is no such file
     */
    int run(Device device, Path script, List<String> arguments);

    /**
     * Runs a file as the process's program: as {@link #run}, and then through Python's whole shutdown while Hotbay is
     * still there. That ends executors, waits for all threads but daemons, calls the {@code atexit} functions and
     * destroys the modules. Other calls are cancelled, and Python cannot be used in this process again.
     *
     * @param device the script's default device
     * @param script the file
     * @param arguments {@code sys.argv[1:]}
     * @return the exit status that {@code python} would have
     * @throws IllegalArgumentException if there is no such file
     * @since 1.1
     */
    int runAndFinalize(Device device, Path script, List<String> arguments);
}
