/** ONNX Runtime's own Java API as a peer, and the work that it shares with Hotbay's side. It uses nothing of Hotbay. */
@NullMarked
package dev.hotbay.bench.internal.peers;

import org.jspecify.annotations.NullMarked;
