package dev.hotbay.dlpack;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/**
 * The owner of one {@code DLManagedTensorVersioned} or {@code DLManagedTensor}, and so of the duty to call its deleter.
 *
 * <p>Ownership ends in exactly one of {@link #close()}, {@link #move()} and {@link #detach()}, whichever thread comes
 * first. After that {@code close} does nothing, and the other methods throw {@link IllegalStateException}.
 */
public final class ManagedTensor implements AutoCloseable {
    private static final LongAdder IMPORTS = new LongAdder();
    private static final VarHandle STRUCT = structField();
    private static boolean nativeAccessChecked;

    private final Abi abi;
    private final TensorDescriptor descriptor;
    /** Where the deleter of an adopted struct runs; null for an export. */
    private final @Nullable Executor deleterExecutor;
    /** 0 once released. */
    private volatile long struct;

    /** Null until it is first asked for. Threads that race find the same answer. */
    private volatile @Nullable Boolean writable;

    private ManagedTensor(long struct, Abi abi, TensorDescriptor descriptor, @Nullable Executor deleterExecutor) {
        this.abi = abi;
        this.descriptor = descriptor;
        this.deleterExecutor = deleterExecutor;
        STRUCT.set(this, struct); // Published with the final fields, so it needs no fence of its own.
    }

    /**
     * Makes a struct for memory that the caller keeps valid until {@code release} runs. The address is trusted.
     *
     * @param descriptor the memory
     * @param abi the struct to make
     * @param release run once, on whichever thread calls the deleter, even after this bundle has been uninstalled; not
     *     run if this method throws, nor for a native consumer that lets go while the JVM exits
     * @return the struct's owner
     * @throws DlpackException if the memory is read-only and {@code abi} is {@link Abi#LEGACY}
     */
    public static ManagedTensor exportUnchecked(TensorDescriptor descriptor, Abi abi, Runnable release) {
        Objects.requireNonNull(abi, "abi");
        Objects.requireNonNull(release, "release");
        if (descriptor.readOnly() && abi == Abi.LEGACY) {
            throw new DlpackException(
                    "A read-only tensor cannot go to a legacy DLPack consumer, which could not be told"
                            + " not to write. Ask for DLPack 1.0 or later, or for a copy.");
        }
        checkNativeAccess();
        return new ManagedTensor(ExportedStruct.create(descriptor, abi, release), abi, descriptor, null);
    }

    /**
     * Takes over a producer's struct. Its values are checked; its address and its pointers are trusted.
     *
     * @param structAddress where the struct is
     * @param abi which struct it is
     * @return the struct's owner
     * @throws DlpackException if the struct is refused, in which case its deleter has been called
     */
    public static ManagedTensor adoptUnchecked(long structAddress, Abi abi) {
        return adoptUnchecked(structAddress, abi, Runnable::run);
    }

    /**
     * Takes over the struct of a producer whose deleter must not be called just anywhere, such as an interpreter.
     *
     * @param structAddress where the struct is
     * @param abi which struct it is
     * @param deleterExecutor is handed the call to the deleter, once; it may drop it if the producer is gone
     * @return the struct's owner
     * @throws DlpackException if the struct is refused, in which case the executor has been handed its deleter
     */
    public static ManagedTensor adoptUnchecked(long structAddress, Abi abi, Executor deleterExecutor) {
        Objects.requireNonNull(abi, "abi");
        Objects.requireNonNull(deleterExecutor, "deleterExecutor");
        if (structAddress <= 0) {
            throw new DlpackException(
                    "0x" + Long.toHexString(structAddress) + " is not the address of a DLPack tensor.");
        }
        checkNativeAccess();
        TensorDescriptor descriptor;
        try {
            descriptor = Structs.read(structAddress, abi);
        } catch (IllegalArgumentException e) {
            deleterExecutor.execute(() -> callDeleter(structAddress, abi));
            throw new DlpackException("A DLPack tensor was refused. " + e.getMessage(), e);
        }
        IMPORTS.increment();
        return new ManagedTensor(structAddress, abi, descriptor, deleterExecutor);
    }

    /** {@return how many structs were exported in this process whose deleters have not been called} */
    public static long liveExports() {
        checkNativeAccess();
        return ExportedStruct.liveCount();
    }

    /** {@return how many adopted structs have been neither closed nor detached} */
    public static long liveImports() {
        return IMPORTS.sum();
    }

    /** {@return the memory that the struct describes} */
    public TensorDescriptor descriptor() {
        owned(struct);
        return descriptor;
    }

    /** {@return which struct this is} It may be asked after release too. */
    public Abi abi() {
        return abi;
    }

    /**
     * Tells whether the memory may be written. A legacy struct has no read-only flag, and PyTorch never sets it, so the
     * first call asks the kernel about the pages of host memory. Before Linux 6.11 that is slow, and is done for legacy
     * structs only. After release it does not throw, but its answer means nothing.
     *
     * @return false if the struct is flagged read-only, or a write to one of its pages would fault
     * @throws DlpackException if the pages of a legacy struct cannot be looked up at the moment
     * @since 1.1
     */
    public boolean isWritable() {
        Boolean known = writable;
        if (known == null) {
            known = !descriptor.readOnly() && hasWritablePages();
            writable = known;
        }
        return known;
    }

    /**
     * Moves ownership, and names the memory by its {@linkplain DlDevice#ordinary() ordinary device}, for a consumer
     * that does not know pinned or managed memory.
     *
     * @return the new owner
     * @since 1.1
     */
    public ManagedTensor moveAsOrdinary() {
        long address = take();
        DlDevice device = descriptor.device().ordinary();
        Structs.setDevice(address, abi, device);
        var renamed = new TensorDescriptor(descriptor.address(), device, descriptor.layout(), descriptor.readOnly());
        return new ManagedTensor(address, abi, renamed, deleterExecutor);
    }

    /**
     * Moves ownership, and tells the consumer that the memory is a copy that nobody else uses. A legacy struct cannot
     * say so, and is only moved.
     *
     * @return the new owner
     */
    public ManagedTensor moveAsCopy() {
        long address = take();
        if (abi == Abi.VERSIONED) {
            Structs.markCopied(address);
        }
        return new ManagedTensor(address, abi, descriptor, deleterExecutor);
    }

    /**
     * Passes ownership to a new object, so that closing this one no longer affects the struct.
     *
     * @return the new owner
     */
    public ManagedTensor move() {
        return new ManagedTensor(take(), abi, descriptor, deleterExecutor);
    }

    /**
     * Passes ownership to a native consumer, which must call the struct's deleter once.
     *
     * @return the struct's address
     */
    public long detach() {
        long address = take();
        if (deleterExecutor != null) {
            IMPORTS.decrement();
        }
        return address;
    }

    /** Calls the deleter, unless ownership has already ended. */
    @Override
    public void close() {
        long address = struct == 0 ? 0 : (long) STRUCT.getAndSet(this, 0L); // Most have been moved by now.
        if (address == 0) {
            return;
        }
        if (deleterExecutor == null) {
            ExportedStruct.delete(address);
        } else {
            IMPORTS.decrement();
            deleterExecutor.execute(() -> callDeleter(address, abi));
        }
    }

    @Override
    public String toString() {
        return "ManagedTensor[" + descriptor.layout() + (struct == 0 ? ", released]" : "]");
    }

    private boolean hasWritablePages() {
        Layout layout = descriptor.layout();
        if (!descriptor.device().isHost() || descriptor.address() == 0 || layout.elementCount() == 0) {
            return true;
        }
        long start = descriptor.address() + layout.lowestOffset();
        long end = descriptor.address() + layout.endOffset();
        Optional<Boolean> answer = PagePermissions.query(start, end);
        try {
            return answer.isPresent() ? answer.get() : abi == Abi.VERSIONED || PagePermissions.scan(start, end);
        } catch (IOException e) {
            throw new DlpackException(
                    "Cannot tell whether a legacy DLPack tensor is writable: " + e.getMessage()
                            + ". Try again with a file descriptor free, or copy the tensor.",
                    e);
        }
    }

    private long take() {
        return owned((long) STRUCT.getAndSet(this, 0L));
    }

    private static long owned(long address) {
        if (address == 0) {
            throw new IllegalStateException("This DLPack tensor has been closed, moved or detached. Export it again.");
        }
        return address;
    }

    private static void callDeleter(long address, Abi abi) {
        long deleter = Structs.deleter(address, abi);
        if (deleter == ExportedStruct.DELETER) {
            ExportedStruct.delete(address);
        } else if (deleter != 0) {
            NativeCalls.call(MemorySegment.ofAddress(deleter), address);
        }
    }

    /** Asks before any class does so in its initialiser, where a refusal would be permanent and obscure. */
    private static void checkNativeAccess() {
        if (!nativeAccessChecked) {
            try {
                var _ = MemorySegment.NULL.reinterpret(1);
            } catch (IllegalCallerException e) {
                throw new DlpackException(
                        "DLPack needs native access. Start the JVM with --enable-native-access=ALL-UNNAMED.", e);
            }
            nativeAccessChecked = ExportedStruct.DELETER != 0; // Loads all that a later close will need.
        }
    }

    private static VarHandle structField() {
        try {
            return MethodHandles.lookup().findVarHandle(ManagedTensor.class, "struct", long.class);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }
}
