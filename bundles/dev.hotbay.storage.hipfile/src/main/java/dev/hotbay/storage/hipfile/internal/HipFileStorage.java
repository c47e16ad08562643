package dev.hotbay.storage.hipfile.internal;

import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.NativeMemory;
import dev.hotbay.shared.gds.GdsAbi;
import dev.hotbay.shared.gds.GdsStorage;
import dev.hotbay.shared.settings.Settings;
import dev.hotbay.storage.spi.DirectStorage;
import java.util.Map;
import java.util.Optional;
import org.osgi.service.component.annotations.Activate;
import org.osgi.service.component.annotations.Component;
import org.osgi.service.component.annotations.Modified;
import org.osgi.service.metatype.annotations.AttributeDefinition;
import org.osgi.service.metatype.annotations.Designate;
import org.osgi.service.metatype.annotations.ObjectClassDefinition;

/** Offers direct storage for AMD GPUs. */
@Component(service = DirectStorage.class, configurationPid = "hotbay.storage.hipfile")
@Designate(ocd = HipFileStorage.Config.class)
public final class HipFileStorage extends GdsStorage {
    /** The settings. */
    @ObjectClassDefinition(name = "Hotbay hipFile storage")
    public @interface Config {
        /** {@return where the library is} */
        @AttributeDefinition(description = "Path of libhipfile.so.0, or of its folder, if it is not on the search path")
        String library() default "";

        /** {@return whether transfers on a stream use the calls that enqueue} */
        @AttributeDefinition(
                description =
                        "Use hipFile's asynchronous calls on streams, though it lists them as unsupported and each"
                                + " pins as much host memory as it moves")
        boolean async() default false;
    }

    private static final GdsAbi ABI = new GdsAbi(
            HipFile.DRIVER_OPEN,
            HipFile.DRIVER_CLOSE,
            HipFile.HANDLE_REGISTER,
            HipFile.HANDLE_DEREGISTER,
            HipFile.BUF_REGISTER,
            HipFile.BUF_DEREGISTER,
            HipFile.STREAM_REGISTER,
            HipFile.STREAM_DEREGISTER,
            HipFile.READ,
            HipFile.WRITE,
            HipFile.READ_ASYNC,
            HipFile.WRITE_ASYNC,
            HipFile.DESCRIPTOR,
            HipFile.HANDLE_TYPE_OPAQUE_FD,
            HipFile.HIPFILE_STREAM_FIXED_BUF_OFFSET
                    | HipFile.HIPFILE_STREAM_FIXED_FILE_OFFSET
                    | HipFile.HIPFILE_STREAM_FIXED_FILE_SIZE,
            /* negatesErrno= */ false);

    /** hipFile goes by the file's own alignment for O_DIRECT, which no common disk has above this. */
    private static final long ALIGNMENT = 4096;

    private volatile boolean streamCalls;

    /** Loads nothing yet. */
    @Activate
    public HipFileStorage(Map<String, ?> properties) {
        super("hipFile", "rocm", ABI, "libhipfile.so.0", "libhipfile.so", "/opt/rocm/lib/libhipfile.so.0");
        modified(properties);
    }

    @Modified
    void modified(Map<String, ?> properties) {
        Settings.apply(Config.class, properties, settings -> {
            boolean async = settings.flag("async");
            configure(settings);
            streamCalls = async;
        });
    }

    /** They always go through a pinned buffer of the transfer's size, up to 2 GiB, and one block of a copy kernel. */
    @Override
    public Optional<String> whyNoStreamCalls() {
        return streamCalls ? Optional.empty() : Optional.of("storage.hipfile.async is off");
    }

    /** Anything unaligned goes to hipFile's fallback, whose hipMemcpy invalidates every capture in the process. */
    @Override
    public long alignment() {
        return ALIGNMENT;
    }

    @Override
    public boolean mayFallBack(boolean async) {
        // hipFile 0.2 sends every asynchronous transfer through host memory, whatever the variable says.
        return async || !"false".equalsIgnoreCase(System.getenv("HIPFILE_ALLOW_COMPAT_MODE"));
    }

    @Override
    protected String nameOf(NativeLibrary library, int code) {
        return library.find(HipFile.GET_OP_ERROR_STRING)
                .map(describe -> NativeMemory.string(describe.call(code)))
                .orElse("an unknown code");
    }
}
