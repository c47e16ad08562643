package dev.hotbay.python.internal.module;

import dev.hotbay.checkpoint.Checkpoints;
import dev.hotbay.collective.Collectives;
import dev.hotbay.device.Devices;
import java.util.function.Supplier;

/** What the {@code hotbay} module is made of. The suppliers throw while their bundles are absent. */
public record Services(Devices devices, Supplier<Checkpoints> checkpoints, Supplier<Collectives> collectives) {}
