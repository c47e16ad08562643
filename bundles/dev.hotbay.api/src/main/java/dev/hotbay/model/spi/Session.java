package dev.hotbay.model.spi;

import dev.hotbay.model.TensorSpec;
import java.util.List;
import java.util.Set;
import org.osgi.annotation.versioning.ConsumerType;

/** A loaded model. Several of its runners may run at once. */
@ConsumerType
public interface Session extends AutoCloseable {
    /** {@return the inputs that a run needs, without those that have a weight as their default; asked once} */
    List<TensorSpec> inputs();

    /** {@return the outputs; asked once} */
    List<TensorSpec> outputs();

    /** {@return the names of those {@link SessionSpec#weights()} that the model reads; asked once} */
    Set<String> weightsInUse();

    /** {@return a new runner, which Hotbay uses for one run after another} */
    Runner newRunner();

    /** Unloads the model. It is called once, after every runner has been closed, and should not throw. */
    @Override
    void close();
}
