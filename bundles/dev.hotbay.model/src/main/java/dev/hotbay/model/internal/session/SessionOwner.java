package dev.hotbay.model.internal.session;

import dev.hotbay.device.Tensor;

/** The model, as its sessions see it. */
public interface SessionOwner {
    /** Its name, fit to print. */
    String label();

    /** The engine could not reach a tensor. */
    void staged(Tensor tensor);

    void evicted();
}
