package dev.hotbay.model.spi;

import dev.hotbay.device.Device;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import org.osgi.annotation.versioning.ConsumerType;

/**
 * One revision of an inference engine. Register it as a service, also where its library is missing; its bundle's
 * version is its revision. Any thread may call it, in any number.
 */
@ConsumerType
public interface Engine {
    /** {@return its kind, which is also the extension of its models' files, such as {@code onnx}} */
    String kind();

    /**
     * Says, quickly and before {@link #start()}, whether it carries all that it needs on this machine. If so, Hotbay does
     * not start it only to learn its status.
     *
     * @return false if only starting it can tell
     */
    default boolean isSelfContained() {
        return false;
    }

    /**
     * Loads the library. Hotbay calls it before any method below, and again only after it has failed or after
     * {@link #stop()}. The library must belong to this revision alone, under a path that no other revision loads.
     *
     * @throws dev.hotbay.core.UnavailableException if it cannot serve, with the reason and a remedy
     */
    void start();

    /** {@return whole sentences for the status of a started engine, such as its library's version and origin} */
    List<String> details();

    /**
     * Says whether it computes on an accelerator's own memory, on a stream of Hotbay's. If not, Hotbay opens the model
     * for the host, and stages that device's tensors with a notice.
     *
     * @param device never the host
     * @return whether to open sessions with that {@link SessionSpec#device()}
     */
    default boolean bindsDirectly(Device device) {
        return false;
    }

    /**
     * Lists the other files that make up a model, such as external data, so that Hotbay can take a snapshot of them.
     * Hotbay refuses a path that leads out of the model's folder.
     *
     * @param model a private copy of the model's own file, with none of the others beside it yet
     * @param suppliedWeights names of weights that the caller supplies, whose files are not needed
     * @return paths relative to the model's folder, as the model gives them
     * @throws dev.hotbay.model.ModelException if the file is no model
     */
    List<Path> externalFiles(Path model, Set<String> suppliedWeights);

    /**
     * Loads a model. If it throws, it has closed every block that it took.
     *
     * @param spec what to load, and with what
     * @return the session
     * @throws dev.hotbay.model.ModelException if the file is no model, a supplied weight does not fit it, or an input
     *     or output is no tensor of a type that Hotbay has; it says what was found and what was expected, and Hotbay
     *     adds the name of the original file
     */
    Session open(SessionSpec spec);

    /**
     * Lets go of the library, its threads and its upcall stubs. Every session has been closed by then. It should not
     * throw.
     */
    void stop();
}
