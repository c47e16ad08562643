package dev.hotbay.python.internal.exchange;

import dev.hotbay.python.internal.capi.CApi;
import dev.hotbay.python.internal.capi.Py;
import dev.hotbay.python.internal.capi.Refs;

/** The functions of {@code _hotbay_peers.py}. */
final class Peers {
    private static final long MODULE = Py.load("_hotbay_peers");
    private static final long REQUEST = function("request");
    private static final long REQUEST_ON = function("request_on");
    private static final long REQUEST_UNORDERED = function("request_unordered");
    private static final long OWNER_OF_STREAM = function("owner_of_stream");
    private static final long SAYS_READ_ONLY = function("says_read_only");
    private static final long IS_CALLED_BY_TORCH = function("is_called_by_torch");

    private Peers() {}

    /** Asks for a capsule, naming no stream. */
    static long request(long producer) {
        return call(REQUEST, producer, 0);
    }

    /** Asks for a capsule, and has the producer order a stream after its work. */
    static long requestOn(long producer, long stream) {
        try (Refs refs = new Refs()) {
            return call(REQUEST_ON, producer, refs.own(Py.integer(stream)));
        }
    }

    /** Gives a capsule and the stream of its pending work as a pair, or {@code None} if that stream cannot be known. */
    static long requestUnordered(long producer) {
        return call(REQUEST_UNORDERED, producer, 0);
    }

    /** The object that keeps a consumer's stream from being destroyed, or {@code None}. */
    static long ownerOfStream(long stream) {
        try (Refs refs = new Refs()) {
            return call(OWNER_OF_STREAM, refs.own(Py.integer(stream)), 0);
        }
    }

    static boolean saysReadOnly(long producer) {
        return isTrue(call(SAYS_READ_ONLY, producer, 0));
    }

    /** Whether {@code torch.from_dlpack} made the upcall that is running. */
    static boolean isCalledByTorch() {
        return isTrue(call(IS_CALLED_BY_TORCH, 0, 0));
    }

    private static long call(long function, long first, long second) {
        return Py.check(CApi.OBJECT_CALL_FUNCTION_OBJ_ARGS.call(function, first, second, 0));
    }

    private static boolean isTrue(long result) {
        Py.release(result);
        return result == Py.TRUE;
    }

    private static long function(String name) {
        return Py.check(CApi.OBJECT_GET_ATTR.call(MODULE, Py.name(name)));
    }
}
