package dev.hotbay.shared.recording;

import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Registered;
import org.slf4j.LoggerFactory;

/**
 * The base of Hotbay's events. It registers a subclass when one is made while the flight recorder runs, so make a new
 * instance for each use.
 *
 * <p>A plain {@link Event} registers when it is loaded. In a framework that hides the recorder's internal classes, it
 * would then break the code that uses it as soon as a recording began.
 */
@Registered(false)
public abstract class LazyEvent extends Event {
    private static final ClassValue<Boolean> REGISTRATION = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return register(type.asSubclass(Event.class));
        }
    };

    protected LazyEvent() {
        if (FlightRecorder.isInitialized()) {
            REGISTRATION.get(getClass());
        }
    }

    private static boolean register(Class<? extends Event> type) {
        try {
            // The recorder rewrites an event's methods to call this class.
            Class.forName("jdk.jfr.internal.event.EventWriter", false, type.getClassLoader());
        } catch (ClassNotFoundException _) {
            LoggerFactory.getLogger(type)
                    .warn("Flight recordings will lack this event. Add jdk.jfr.internal.* to the framework property"
                            + " org.osgi.framework.bootdelegation.");
            return false;
        }
        FlightRecorder.register(type);
        return true;
    }
}
