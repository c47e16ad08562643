package dev.hotbay.driver.cuda.internal;

import dev.hotbay.shared.driver.ContextGuard;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.slf4j.LoggerFactory;

/**
 * Enables access between two GPUs on first need; without it, CUDA copies between them through the host. The answers are
 * only a cache, which the next revision fills again. Access is never disabled, as other libraries rely on it too.
 */
final class PeerAccess {
    private final Map<Link, Boolean> known = new ConcurrentHashMap<>();

    /** Whether one context can reach the memory of another. */
    boolean enable(CudaRuntime cuda, long context, long peer) {
        return known.computeIfAbsent(new Link(context, peer), link -> ask(cuda, link));
    }

    /** A primary context that is made anew keeps its handle, and has lost its peers. */
    void forget(long context) {
        known.keySet().removeIf(link -> link.context == context || link.peer == context);
    }

    private static boolean ask(CudaRuntime cuda, Link link) {
        int code;
        try (ContextGuard guard = cuda.enter(link.context)) {
            guard.relax();
            code = cuda.tryCall(Cuda.CTX_ENABLE_PEER_ACCESS, link.peer, 0);
        }
        if (code == Cuda.CUDA_ERROR_PEER_ACCESS_UNSUPPORTED || code == Cuda.CUDA_ERROR_TOO_MANY_PEERS) {
            LoggerFactory.getLogger(PeerAccess.class)
                    .warn(
                            "Two GPUs have no peer access ({}), so CUDA copies between them through the host."
                                    + " nvidia-smi topo -p2p r shows which have.",
                            cuda.errorName(code));
            return false;
        }
        if (code != Cuda.CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED) {
            cuda.check(Cuda.CTX_ENABLE_PEER_ACCESS, code);
        }
        return true;
    }

    private record Link(long context, long peer) {}
}
