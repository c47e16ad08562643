"""hotbay.from_dlpack, against a producer that writes its structs by hand."""

import ctypes
import gc
import weakref

import hotbay
import numpy as np
import pytest
from peers import READ_ONLY, OldProducer, Producer, capsule_name, int32s, struct_in

both_structs = pytest.mark.parametrize("versioned", [True, False], ids=["versioned", "legacy"])


def values(tensor):
    return np.from_dlpack(tensor).tolist()


@both_structs
def test_byte_offset_is_honoured_and_folded_on_re_export(versioned):
    producer = Producer(int32s(range(8)), [4], byte_offset=12, versioned=versioned)
    with hotbay.from_dlpack(producer) as tensor:
        assert values(tensor) == values(hotbay.from_dlpack(tensor)) == [3, 4, 5, 6]
        capsule = tensor.__dlpack__()
        exported = struct_in(capsule).tensor
        assert (exported.data, exported.byte_offset) == (ctypes.addressof(producer.data) + 12, 0)
        del capsule


@both_structs
def test_null_strides_mean_dense_and_are_filled_on_re_export(versioned):
    producer = Producer(int32s(range(6)), [2, 3], versioned=versioned)
    with hotbay.from_dlpack(producer) as tensor:
        assert tensor.strides == (3, 1)
        capsule = tensor.__dlpack__()
        assert struct_in(capsule).tensor.strides[:2] == [3, 1]
        del capsule


@both_structs
def test_a_scalar_needs_no_shape_pointer(versioned):
    producer = Producer(ctypes.c_float(2.5), None, dtype=(2, 32), versioned=versioned)
    with hotbay.from_dlpack(producer) as tensor:
        assert (tensor.shape, np.from_dlpack(tensor).nbytes, values(tensor)) == ((), 4, 2.5)


@both_structs
@pytest.mark.parametrize("how", ["closed", "collected"])
def test_the_capsule_is_renamed_and_the_deleter_called_once(versioned, how):
    producer = Producer(int32s([1]), [1], versioned=versioned)
    tensor = hotbay.from_dlpack(producer)
    assert capsule_name(producer.capsule) == (b"used_dltensor_versioned" if versioned else b"used_dltensor")
    assert producer.deletions == 0
    if how == "closed":
        tensor.close()
        assert producer.deletions == 1
        tensor.close()
    del tensor
    assert producer.deletions == 1


def test_a_deleter_may_run_while_an_exception_is_on_its_way():
    producer = Producer(int32s([1]), [1])
    with pytest.raises(ZeroDivisionError):
        [hotbay.from_dlpack(producer), 1 / 0]
    assert producer.deletions == 1


@both_structs
def test_a_null_pointer_is_accepted_and_never_read(versioned):
    producer = Producer(0, [8], versioned=versioned)
    with hotbay.from_dlpack(producer) as tensor:
        assert (tensor.shape, tensor.data_ptr) == ((8,), 0)
        with pytest.raises((BufferError, hotbay.Error)):
            tensor.__dlpack__(copy=True)
    assert producer.deletions == 1


def test_a_versioned_struct_is_asked_for_first():
    producer = Producer(int32s([1]), [1], versioned=False)
    hotbay.from_dlpack(producer).close()
    assert producer.requests == [{"max_version": (1, 3)}]


@both_structs
def test_an_old_producer_is_asked_again_and_its_capsule_is_read_by_name(versioned):
    producer = Producer(int32s([4, 5]), [2], versioned=versioned)
    assert values(hotbay.from_dlpack(OldProducer(producer))) == [4, 5]
    assert producer.deletions == 1


def test_the_read_only_flag_is_kept():
    producer = Producer(int32s([1]), [1])
    producer.struct.flags = READ_ONLY
    assert hotbay.from_dlpack(producer).readonly


def test_an_unknown_major_version_is_released_unread():
    producer = Producer(int32s([1]), [1])
    producer.struct.major = 2
    producer.struct.tensor.shape = ctypes.cast(8, ctypes.POINTER(ctypes.c_int64))
    with pytest.raises(BufferError, match="major version 2"):
        hotbay.from_dlpack(producer)
    assert producer.deletions == 1


@pytest.mark.parametrize("fault", [{"shape": [-1]}, {"shape": [1] * 65}, {"shape": [1], "dtype": (99, 8)}])
def test_a_senseless_struct_is_released_and_refused(fault):
    producer = Producer(int32s([1]), **fault)
    with pytest.raises(BufferError):
        hotbay.from_dlpack(producer)
    assert producer.deletions == 1


def test_a_device_without_a_driver_is_refused():
    vulkan = Producer(int32s([1]), [1], device=(7, 0))
    with pytest.raises(BufferError, match="no device"):
        hotbay.from_dlpack(vulkan)
    assert vulkan.requests == []
    with pytest.raises(BufferError, match="no device"):
        hotbay.from_dlpack(vulkan.__dlpack__())
    assert vulkan.deletions == 1


@pytest.mark.parametrize("max_version", [(1, 0), None])
def test_a_bare_capsule_serves_once(max_version):
    capsule = np.arange(3).__dlpack__(max_version=max_version)
    assert values(hotbay.from_dlpack(capsule)) == [0, 1, 2]
    with pytest.raises(BufferError, match="consumed"):
        hotbay.from_dlpack(capsule)


def test_what_is_not_a_producer_is_named():
    with pytest.raises(ValueError, match="list is not a tensor"):
        hotbay.from_dlpack([1, 2])


def test_a_producers_own_failures_pass_through():
    class Failing(OldProducer):
        def __dlpack__(self, **_):
            raise OSError("out of cheese")

    class Lying(OldProducer):
        def __dlpack__(self, **_):
            return "capsule"

    with pytest.raises(OSError, match="cheese"):
        hotbay.from_dlpack(Failing(np.zeros(1)))
    with pytest.raises(BufferError, match="returned a str"):
        hotbay.from_dlpack(Lying(np.zeros(1)))


@pytest.mark.parametrize("wrap", [lambda array: array, OldProducer], ids=["versioned", "legacy"])
def test_a_view_alone_keeps_its_producers_buffer(wrap):
    buffers = []
    for _ in range(1000):
        array = np.zeros(32, np.uint8)
        buffers.append(weakref.ref(array))
        view = hotbay.from_dlpack(wrap(array))
        del array
        assert buffers[-1]() is not None
        del view
    gc.collect()
    assert not any(buffer() is not None for buffer in buffers)


def test_a_producer_that_fails_to_name_its_device_is_not_asked_for_its_tensor():
    producer = Producer(int32s([1]), [1])
    del producer.device
    with pytest.raises(AttributeError, match="device"):
        hotbay.from_dlpack(producer)
    assert producer.requests == []


@pytest.mark.parametrize("protocol", ["__array_interface__", "__cuda_array_interface__", "__buffer__"])
@pytest.mark.parametrize("read_only", [True, False])
def test_a_legacy_producer_is_believed_when_it_says_read_only_in_another_way(protocol, read_only):
    def buffer(self, flags):
        return memoryview(self.data).toreadonly() if read_only else memoryview(self.data)

    answer = buffer if protocol == "__buffer__" else {"data": (1, read_only)}
    producer = type("Immutable", (Producer,), {protocol: answer})(int32s([1]), [1], versioned=False)
    with hotbay.from_dlpack(producer) as tensor:
        assert tensor.readonly == read_only
    assert producer.deletions == 1
