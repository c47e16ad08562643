package dev.hotbay.device.internal.driver;

/** Driver calls for one piece of work. It keeps addresses, never a driver, so that it survives an upgrade. */
public interface Operation {
    Operation NOTHING = (_, _, _) -> {};

    void issue(Revision revision, long context, long stream);

    /** One call that, with some drivers, can record an event after itself at no cost. */
    interface Recording extends Operation {
        boolean canRecord(Revision revision);

        void issueAndRecord(Revision revision, long context, long stream, long event);
    }
}
