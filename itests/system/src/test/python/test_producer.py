"""Tensor.__dlpack__, as a consumer that reads the structs by hand sees it."""

import ctypes
import weakref

import hotbay
import numpy as np
import pytest
from conftest import eventually
from peers import CPU, IS_COPIED, READ_ONLY, capsule_name, consume, struct_in

both_structs = pytest.mark.parametrize("max_version", [(1, 0), None], ids=["versioned", "legacy"])


@pytest.mark.parametrize(
    "max_version, name",
    [(None, b"dltensor"), ((0, 8), b"dltensor"), ((1, 0), b"dltensor_versioned"), ((7, 0), b"dltensor_versioned")],
)
def test_max_version_chooses_the_struct(max_version, name):
    assert capsule_name(hotbay.empty(1, "uint8").__dlpack__(max_version=max_version)) == name


def test_max_version_is_read_again_if_it_could_have_changed():
    tensor, version, names = hotbay.empty(1, "uint8"), [0, 0], []
    for major in (1, 0, 1):
        version[0] = major
        names += [capsule_name(tensor.__dlpack__(max_version=each)) for each in (version, tuple(version))]
    assert names == [b"dltensor_versioned"] * 2 + [b"dltensor"] * 2 + [b"dltensor_versioned"] * 2


@both_structs
def test_a_capsule_that_nobody_consumed_calls_the_deleter(max_version):
    array = np.zeros(32, np.uint8)
    buffer = weakref.ref(array)
    capsule = hotbay.from_dlpack(array).__dlpack__(max_version=max_version)
    del array
    assert buffer() is not None
    del capsule
    assert eventually(lambda: buffer() is None)


@both_structs
def test_a_consumed_capsule_leaves_the_deleter_to_its_consumer(max_version):
    before = hotbay.stats()["live_exports"]
    struct = consume(hotbay.empty(1, "uint8").__dlpack__(max_version=max_version))
    assert hotbay.stats()["live_exports"] == before + 1
    struct.deleter(ctypes.addressof(struct))
    assert hotbay.stats()["live_exports"] == before


def test_read_only_memory_goes_only_to_a_consumer_that_can_be_told():
    tensor = hotbay.from_dlpack(np.frombuffer(b"abc", np.uint8))
    capsule = tensor.__dlpack__(max_version=(1, 0))
    assert (struct_in(capsule).major, struct_in(capsule).flags) == (1, READ_ONLY)
    with pytest.raises(ValueError, match="read-only"):
        np.from_dlpack(tensor)[0] = 1
    with pytest.raises(BufferError, match="read-only"):
        tensor.__dlpack__()
    assert capsule_name(tensor.__dlpack__(copy=True)) == b"dltensor"


def test_a_copy_is_dense_writable_and_flagged():
    array = np.arange(6)[::-2]
    array.flags.writeable = False
    tensor = hotbay.from_dlpack(array)
    capsule = tensor.__dlpack__(max_version=(1, 0), copy=True)
    assert struct_in(capsule).flags == IS_COPIED
    copy = np.from_dlpack(tensor, copy=True)
    assert copy.tolist() == [5, 3, 1] and copy.flags.c_contiguous and not np.shares_memory(copy, array)


def test_dl_device_is_honoured_or_refused():
    tensor = hotbay.empty(4, "uint8")
    assert tensor.__dlpack_device__() == (CPU, 0)
    assert np.from_dlpack(tensor, device="cpu", copy=False).ctypes.data == tensor.data_ptr
    for copy in (None, False):
        with pytest.raises(BufferError):
            tensor.__dlpack__(dl_device=(7, 0), copy=copy)


def test_bad_arguments_are_refused():
    tensor = hotbay.empty(1, "uint8")
    with pytest.raises(ValueError, match="stream=None"):
        tensor.__dlpack__(stream=1)
    for call in (lambda: tensor.__dlpack__(None), lambda: tensor.__dlpack__(max_version=1), hotbay.Tensor):
        with pytest.raises(TypeError):
            call()
    with pytest.raises(TypeError, match="colour"):
        tensor.__dlpack__(colour=None)
    assert capsule_name(tensor.__dlpack__(**{"".join(["max_", "version"]): [1, 0]})) == b"dltensor_versioned"


def test_an_export_outlives_its_tensor_which_then_refuses():
    with hotbay.empty(3, "int32") as tensor:
        array = np.from_dlpack(tensor)
        array[:] = 7
    np.from_dlpack(hotbay.empty(3, "int32"))[:] = 8
    assert array.tolist() == [7, 7, 7]
    assert repr(tensor) == "<hotbay.Tensor closed>"
    with pytest.raises(BufferError, match="closed"):
        np.from_dlpack(tensor)
    with pytest.raises(ValueError, match="closed"):
        tensor.data_ptr


def test_host_memory_has_no_cuda_array_interface():
    assert not hasattr(hotbay.empty(1, "uint8"), "__cuda_array_interface__")


@pytest.mark.parametrize("library", [ctypes.CDLL, ctypes.PyDLL], ids=["lock released", "lock held"])
def test_a_native_thread_may_release_python_memory_while_python_waits_for_it(library):
    array = np.zeros(1)
    buffer = weakref.ref(array)
    struct = consume(hotbay.from_dlpack(array).__dlpack__())
    del array
    libc, thread = library(None), ctypes.c_void_p()
    assert libc.pthread_create(ctypes.byref(thread), None, struct.deleter, ctypes.byref(struct)) == 0
    assert libc.pthread_join(thread, None) == 0
    assert eventually(lambda: buffer() is None)
