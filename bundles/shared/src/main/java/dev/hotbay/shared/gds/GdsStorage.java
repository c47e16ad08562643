package dev.hotbay.shared.gds;

import static java.lang.foreign.MemoryLayout.PathElement.groupElement;

import dev.hotbay.ffm.CFunction;
import dev.hotbay.ffm.NativeFunction;
import dev.hotbay.ffm.NativeLibrary;
import dev.hotbay.ffm.Scratch;
import dev.hotbay.shared.library.VendorLibrary;
import dev.hotbay.shared.settings.Settings;
import dev.hotbay.storage.StorageException;
import dev.hotbay.storage.spi.DirectStorage;
import dev.hotbay.storage.spi.DriverHandOver;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** Direct storage over a library of cuFile's shape. The first call that needs its driver opens it. */
public abstract class GdsStorage implements DirectStorage, DriverHandOver {
    private final String product;
    private final String deviceKind;
    private final GdsAbi abi;
    private final VendorLibrary vendor;
    private final Map<NativeFunction, BlockingTransfer> transfers = new ConcurrentHashMap<>();

    /** The library whose driver is open, if one is. */
    private volatile @Nullable NativeLibrary open;

    private boolean openedHere;

    /** Whether a successor has the driver. The library stays known, for the calls that were under way. */
    private boolean givenUp;

    /**
     * Loads nothing yet.
     *
     * @param product the library's name as its vendor spells it
     * @param files the names under which to look for it
     */
    protected GdsStorage(String product, String deviceKind, GdsAbi abi, String... files) {
        this.product = product;
        this.deviceKind = deviceKind;
        this.abi = abi;
        this.vendor = new VendorLibrary(
                product, "storage." + product.toLowerCase(Locale.ROOT) + ".library", abi.required(), files);
    }

    /** The vendor's name for one of its codes. */
    protected abstract String nameOf(NativeLibrary library, int code);

    /** Why the driver must not be opened on this machine, if so. */
    protected Optional<String> whyUnfitMachine() {
        return Optional.empty();
    }

    /** Follows the {@code library} setting from the next time that the driver opens. */
    protected final void configure(Settings settings) {
        vendor.configure(settings);
    }

    /** The library, with its driver open. */
    protected final NativeLibrary opened() {
        NativeLibrary library = open;
        return library != null ? library : openDriver();
    }

    @Override
    public final String name() {
        return product.toLowerCase(Locale.ROOT);
    }

    @Override
    public final String deviceKind() {
        return deviceKind;
    }

    @Override
    public final Optional<String> whyUnavailable() {
        return vendor.whyUnavailable().or(this::whyUnfitMachine);
    }

    @Override
    public final void rescan() {
        vendor.rescan();
    }

    @Override
    public final String describe() {
        NativeLibrary library = load();
        return product + " from " + library.name()
                + library.missing(abi.readAsync())
                        .map(reason -> ", without streams: " + reason)
                        .orElse("");
    }

    @Override
    public final void open() {
        openDriver();
    }

    @Override
    public final long libraryId() {
        NativeLibrary library = open;
        return (library != null ? library : load()).function(abi.driverOpen()).address();
    }

    @Override
    public final synchronized boolean giveUpDriver() {
        boolean mustClose = openedHere;
        openedHere = false;
        givenUp = true;
        return mustClose;
    }

    @Override
    public final synchronized void takeOverDriver(boolean mustClose) {
        if (open == null) {
            open = vendor.get();
        }
        openedHere = mustClose;
        givenUp = false;
    }

    @Override
    public final synchronized void close() {
        NativeLibrary library = open;
        if (library != null && openedHere) {
            check(
                    library,
                    abi.driverClose(),
                    library.function(abi.driverClose()).call());
        }
        open = null;
    }

    @Override
    public final long registerFile(int descriptor) {
        long size = abi.descriptor().byteSize();
        try (Scratch arguments = Scratch.take(size + Long.BYTES)) {
            arguments.setInt(abi.descriptor().byteOffset(groupElement("type")), abi.opaqueDescriptor());
            arguments.setInt(abi.descriptor().byteOffset(groupElement("handle"), groupElement("fd")), descriptor);
            call(abi.handleRegister(), arguments.address() + size, arguments.address());
            return arguments.getLong(size);
        }
    }

    @Override
    public final void deregisterFile(long file) {
        call(abi.handleDeregister(), file);
    }

    @Override
    public final void registerBuffer(long base, long byteSize) {
        call(abi.bufferRegister(), base, byteSize, 0);
    }

    @Override
    public final void deregisterBuffer(long base) {
        call(abi.bufferDeregister(), base);
    }

    @Override
    public final void registerStream(long stream) {
        call(abi.streamRegister(), stream, abi.fixedArguments());
    }

    @Override
    public final void deregisterStream(long stream) {
        call(abi.streamDeregister(), stream);
    }

    @Override
    public final long read(long file, long base, long byteSize, long fileOffset, long baseOffset) {
        return transfer(abi.read()).run(file, base, byteSize, fileOffset, baseOffset);
    }

    @Override
    public final long write(long file, long base, long byteSize, long fileOffset, long baseOffset) {
        return transfer(abi.write()).run(file, base, byteSize, fileOffset, baseOffset);
    }

    @Override
    public final void readAsync(long file, long base, Cells cells, long stream) {
        enqueue(abi.readAsync(), file, base, cells, stream);
    }

    @Override
    public final void writeAsync(long file, long base, Cells cells, long stream) {
        enqueue(abi.writeAsync(), file, base, cells, stream);
    }

    @Override
    public final StorageException asyncFailure(boolean write, long result) {
        String function = (write ? abi.writeAsync() : abi.readAsync()).name();
        NativeLibrary library = opened();
        // Any errno was set on one of the library's threads.
        return GdsErrors.ofTransfer(function, result, 0, abi, code -> nameOf(library, code));
    }

    private NativeLibrary load() {
        whyUnavailable().ifPresent(reason -> {
            throw new StorageException(reason);
        });
        return vendor.get();
    }

    private synchronized NativeLibrary openDriver() {
        NativeLibrary library = open;
        if (library == null || givenUp) {
            library = load();
            long error = library.function(abi.driverOpen()).call();
            // A driver that something else in the process opened is theirs to close.
            openedHere = (int) error != GdsErrors.CU_FILE_DRIVER_ALREADY_OPEN;
            if (openedHere) {
                check(library, abi.driverOpen(), error);
            }
            open = library;
            givenUp = false;
        }
        return library;
    }

    private void enqueue(CFunction function, long file, long base, Cells cells, long stream) {
        call(function, file, base, cells.byteSize(), cells.fileOffset(), cells.baseOffset(), cells.result(), stream);
    }

    private BlockingTransfer transfer(CFunction function) {
        NativeLibrary library = opened();
        return transfers.computeIfAbsent(
                library.function(function), found -> new BlockingTransfer(found, abi, code -> nameOf(library, code)));
    }

    private void call(CFunction function, long... arguments) {
        NativeLibrary library = opened();
        NativeFunction found = library.find(function)
                .orElseThrow(() -> new StorageException(
                        library + " has no " + function + ". Transfer without a stream, or upgrade " + product + ".",
                        GdsErrors.CU_FILE_ASYNC_NOT_SUPPORTED));
        check(library, function, found.call(arguments));
    }

    private void check(NativeLibrary library, CFunction function, long error) {
        if ((int) error != 0) {
            throw GdsErrors.of(function.name(), error, code -> nameOf(library, code));
        }
    }
}
