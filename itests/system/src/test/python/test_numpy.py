import os
import sys
import threading
import types

import hotbay
import numpy as np
import pytest
from peers import OldProducer, Producer

TYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64 complex64 complex128".split()

VIEWS = {
    "reversed": (np.arange(6).reshape(2, 3)[:, ::-1], (3, -1), [[2, 1, 0], [5, 4, 3]]),
    "stepped": (np.arange(6)[::2], (2,), [0, 2, 4]),
    "broadcast": (np.broadcast_to(7, [4]), (0,), [7, 7, 7, 7]),
    "transposed": (np.arange(6).reshape(2, 3).T, (1, 3), [[0, 3], [1, 4], [2, 5]]),
    "scalar": (np.array(2.5), (), 2.5),
}


@pytest.mark.parametrize("dtype", TYPES)
def test_numpy_writes_into_hotbays_memory(dtype):
    tensor = hotbay.empty((2, 3), dtype)
    array = np.from_dlpack(tensor)
    assert (array.dtype.name, array.shape, array.ctypes.data) == (dtype, (2, 3), tensor.data_ptr)
    array[:] = expected = np.arange(6).reshape(2, 3).astype(dtype)
    assert np.from_dlpack(tensor, copy=True).tobytes() == expected.tobytes()


@pytest.mark.parametrize("dtype", TYPES)
def test_hotbay_views_numpys_memory(dtype):
    array = np.arange(6).reshape(2, 3).astype(dtype)
    tensor = hotbay.from_dlpack(array)
    assert (tensor.dtype, tensor.shape, tensor.strides) == (dtype, (2, 3), (3, 1))
    assert (tensor.data_ptr, tensor.readonly) == (array.ctypes.data, False)
    assert np.from_dlpack(tensor, copy=True).tobytes() == array.tobytes()


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("copy", [False, True], ids=["shared", "read by Hotbay"])
def test_views_keep_their_strides_and_values(view, copy):
    array, strides, expected = VIEWS[view]
    tensor = hotbay.from_dlpack(array)
    assert tensor.strides == strides
    assert np.from_dlpack(tensor, copy=copy).tolist() == expected


@pytest.mark.parametrize("copy", [False, True])
def test_empty_tensors_cross_both_ways(copy):
    assert np.from_dlpack(hotbay.from_dlpack(np.zeros((2, 0, 3))), copy=copy).shape == (2, 0, 3)
    assert np.from_dlpack(hotbay.empty((0,), "float32"), copy=copy).shape == (0,)


def test_only_a_versioned_capsule_gives_numpy_a_writable_array():
    tensor = hotbay.empty(1, "uint8")
    assert np.from_dlpack(tensor).flags.writeable and not np.from_dlpack(OldProducer(tensor)).flags.writeable


def test_threads_exchange_at_once():
    array, sums = np.arange(4), []

    def exchange():
        sums.append(sum(int(np.from_dlpack(hotbay.from_dlpack(array), copy=i % 10 == 0)[3]) for i in range(500)))

    threads = [threading.Thread(target=exchange) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sums == [1500] * 4


def resident_bytes():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def test_round_trips_leak_nothing():
    """Needs a JVM whose heap is resident from the start, or the heap's growth would hide a leak."""
    array, tensor = np.zeros(16), hotbay.empty(16, "float32")
    watched = (array, tensor, hotbay.Tensor)
    before = hotbay.stats(), [sys.getrefcount(x) for x in watched]
    growth = []
    # The JIT compiler takes memory at times of its own choosing, but a leak would show in every round.
    while len(growth) < 10 and min(growth, default=sys.maxsize) > 1 << 20:
        start = resident_bytes()
        for _ in range(100_000):
            np.from_dlpack(hotbay.from_dlpack(array))
            hotbay.from_dlpack(np.from_dlpack(tensor))
        growth.append(resident_bytes() - start)
    assert (hotbay.stats(), [sys.getrefcount(x) for x in watched]) == before
    assert min(growth) <= 1 << 20, growth


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("protocol", ["asarray", "__array__", "__array_interface__"])
def test_numpys_own_protocols_view_the_values(view, protocol):
    original, _, expected = VIEWS[view]
    tensor = hotbay.from_dlpack(original)
    if protocol == "__array_interface__":
        array = np.asarray(types.SimpleNamespace(__array_interface__=tensor.__array_interface__))
    else:
        array = np.asarray(tensor) if protocol == "asarray" else tensor.__array__()
    tensor.close()
    assert (array.tolist(), array.ctypes.data) == (expected, original.ctypes.data)
    assert array.flags.writeable == original.flags.writeable


@pytest.mark.parametrize("dtype", TYPES)
def test_an_array_holds_the_memory_for_just_as_long_as_it_lives(dtype):
    before = hotbay.stats()
    with hotbay.empty(3, dtype) as tensor:
        array = np.asarray(tensor)
        assert array.dtype.name == dtype and not np.shares_memory(np.array(tensor), array)
    assert hotbay.stats()["live_exports"] == before["live_exports"] + 1
    del array
    assert hotbay.stats() == before


def test_what_numpy_cannot_view_is_an_error_and_never_an_array_of_objects():
    closed = hotbay.empty(1, "uint8")
    closed.close()
    null = Producer(0, [8])
    for tensor, reason in ((hotbay.empty(1, "bfloat16"), "bfloat16"), (closed, "closed"), (hotbay.from_dlpack(null), "null")):
        with pytest.raises(TypeError, match=reason):
            np.asarray(tensor)
        tensor.close()
    assert np.asarray(hotbay.empty((0, 2), "int8")).shape == (0, 2)
