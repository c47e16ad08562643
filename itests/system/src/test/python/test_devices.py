"""Runs with an emulated CUDA or ROCm device as the default one."""

import weakref

import hotbay
import numpy as np
import pytest
from conftest import eventually
from peers import CPU, OldProducer, Producer, struct_in
from vendors import NINE, Vendor


@pytest.fixture
def vendor():
    with Vendor(hotbay.empty(1, "uint8").__dlpack_device__()[0]).context() as vendor:
        yield vendor


@pytest.fixture
def memory(vendor):
    with vendor.memory(24) as pointer:
        yield pointer


def on_host(tensor):
    return np.from_dlpack(tensor, device="cpu").tolist()


def upload(array, device_type):
    return hotbay.from_dlpack(hotbay.from_dlpack(array).__dlpack__(dl_device=(device_type, 0), max_version=(1, 0)))


class Interface:
    def __init__(self, pointer, **fields):
        defaults = {"version": 3, "typestr": "<f4", "shape": (2, 3), "strides": None, "data": (pointer, False)}
        self.__cuda_array_interface__ = defaults | fields


@pytest.mark.parametrize("max_version", [(1, 0), None])
def test_the_device_type_is_the_vendors_in_the_capsule_too(vendor, max_version):
    kind, expected = ("cuda", 2) if vendor.is_cuda else ("rocm", 10)
    tensor = hotbay.empty(4, "float32", f"{kind}:1")
    capsule = tensor.__dlpack__(max_version=max_version)
    struct = struct_in(capsule).tensor
    assert tensor.__dlpack_device__() == (struct.device_type, struct.device_id) == (expected, 1)


def test_stream_numbers_follow_the_vendors_rules(vendor):
    tensor = hotbay.empty(1, "uint8")
    valid, invalid = ((None, -1, 1, 2), (0, -2)) if vendor.is_cuda else ((None, -1, 0), (1, 2, -2))
    for stream in valid:
        tensor.__dlpack__(stream=stream)
    for stream in invalid:
        with pytest.raises(ValueError, match="stream"):
            tensor.__dlpack__(stream=stream)


def test_dl_device_copies_to_and_from_the_host(vendor):
    tensor = upload(np.arange(6)[::-2], vendor.device_type)
    assert tensor.__dlpack_device__() == (vendor.device_type, 0) and on_host(tensor) == [5, 3, 1]
    with pytest.raises(BufferError, match="needs a copy"):
        tensor.__dlpack__(dl_device=(CPU, 0), copy=False)


@pytest.mark.parametrize("wrap", [lambda producer: producer, OldProducer], ids=["current", "old"])
def test_an_import_is_ordered_after_the_producers_stream(vendor, memory, wrap):
    class Streaming(Producer):
        def __dlpack__(self, stream, **request):
            vendor.order(stream, own)
            return super().__dlpack__(**request)

    with vendor.stream() as own:
        producer = Streaming(memory, [6], dtype=(2, 32), device=(vendor.device_type, 0))
        vendor.fill_slowly(memory, 6, own)
        with hotbay.from_dlpack(wrap(producer)) as tensor:
            assert (tensor.data_ptr, on_host(tensor)) == (memory, [9] * 6)
    assert eventually(lambda: producer.deletions == 1)


def test_imports_make_no_streams_and_do_not_wait(vendor, memory):
    class Streaming(Producer):
        def __dlpack__(self, stream, **request):
            vendor.order(stream, own)
            return super().__dlpack__(**request)

    producers = [Streaming(memory, [6], dtype=(2, 32), device=(vendor.device_type, 0)) for _ in range(20)]
    with vendor.stream() as own:
        resume, streams = vendor.stall(own), vendor.calls("cuStreamCreate", "hipStreamCreateWithFlags")
        try:
            vendor.fill(memory, NINE, 6, own)
            tensors = [hotbay.from_dlpack(producer) for producer in producers]
            assert vendor.calls("cuStreamCreate", "hipStreamCreateWithFlags") == streams > 0
        finally:
            resume()
        assert on_host(tensors[0]) == [9] * 6
    del tensors
    assert eventually(lambda: all(producer.deletions == 1 for producer in producers))


def test_a_producer_is_asked_with_its_device_current(vendor):
    class Particular(Producer):
        def __dlpack__(self, **request):
            if vendor.current_device() != 2:
                raise BufferError("on a different device")
            return super().__dlpack__(**request)

    with hotbay.empty(1, "int32", "cuda:2" if vendor.is_cuda else "rocm:2") as memory:
        producer = Particular(memory.data_ptr, [1], device=(vendor.device_type, 2))
        hotbay.from_dlpack(producer).close()
        assert vendor.current_device() == 0 and eventually(lambda: producer.deletions == 1)


def test_an_array_interface_is_on_the_device_that_has_its_pointer(vendor):
    with hotbay.empty(6, "float32", "cuda:3" if vendor.is_cuda else "rocm:3") as memory:
        with hotbay.from_dlpack(Interface(memory.data_ptr)) as tensor:
            assert tensor.__dlpack_device__() == (vendor.device_type, 3)
    with hotbay.from_dlpack(Interface(0, shape=(0,))) as empty:
        assert empty.__dlpack_device__() == (vendor.device_type, 0)


def test_an_array_interface_before_version_3_is_read_after_the_default_stream(vendor, memory):
    vendor.fill_slowly(memory, 6, 0)
    with hotbay.from_dlpack(Interface(memory, version=2)) as tensor:
        assert on_host(tensor) == [[9] * 3] * 2


@pytest.mark.parametrize("named", ["own", "none", "per thread", "interface"])
@pytest.mark.parametrize("use", ["save", "all-reduce"])
def test_a_late_consumer_is_waited_for(vendor, named, use, tmp_path):
    world, result = hotbay.world(), hotbay.empty(6, "float32")
    with vendor.stream() as own, upload(np.zeros(6, np.float32), vendor.device_type) as tensor:
        stream = {"own": own, "per thread": 2 if vendor.is_cuda else 0}.get(named)
        export = tensor.__cuda_array_interface__ if named == "interface" else tensor.__dlpack__(stream=stream)
        vendor.fill_slowly(tensor.data_ptr, 6, stream or 0)
        if use == "save":
            hotbay.save({"x": tensor}, tmp_path / "x.safetensors")
            result = hotbay.load(tmp_path / "x.safetensors")["x"]
        else:
            world.all_reduce(tensor, result, "max")
        assert on_host(result) == [9] * 6
        del export


def test_a_consumer_may_destroy_its_stream_once_it_has_let_go(vendor):
    misuses = vendor.misuses()
    with upload(np.zeros(6, np.float32), vendor.device_type) as tensor:
        with vendor.stream() as own:
            capsule = tensor.__dlpack__(stream=own)
            vendor.fill_slowly(tensor.data_ptr, 6, own)
            del capsule
        assert on_host(tensor) == [9] * 6
    assert vendor.misuses() == misuses


def test_a_stream_that_another_library_is_capturing_is_refused_and_unharmed(vendor, memory):
    with vendor.stream() as own:
        vendor.begin_capture(own)
        vendor.fill(memory, NINE, 6, own)
        with pytest.raises(hotbay.Error, match="captur"):
            hotbay.from_dlpack(Interface(memory, stream=own))
        vendor.end_capture(own)(own)
        assert vendor.read(memory, 6, own) == [9] * 6


def test_numpy_is_told_how_to_copy_a_tensor_that_it_cannot_view(vendor):
    with hotbay.empty(1, "uint8") as tensor, pytest.raises(TypeError, match="device='cpu'"):
        np.asarray(tensor)


@pytest.mark.parametrize("named", ["own", "default"])
def test_an_array_interface_is_read_after_its_stream(vendor, memory, named):
    with vendor.stream() as own:
        vendor.fill_slowly(memory, 6, own if named == "own" else 0)
        with hotbay.from_dlpack(Interface(memory, stream=own if named == "own" else 1)) as tensor:
            assert (tensor.data_ptr, on_host(tensor)) == (memory, [[9] * 3] * 2)
            assert [4 * stride for stride in tensor.strides] == [12, 4]


def test_an_array_interfaces_owner_lives_as_long_as_the_view(memory):
    before = hotbay.stats()
    owner = Interface(memory + 8, strides=(12, -4), data=(memory + 8, True))
    alive, tensor = weakref.ref(owner), hotbay.from_dlpack(owner)
    del owner
    assert alive() is not None and (tensor.strides, tensor.readonly) == ((3, -1), True)
    assert [hotbay.stats()[key] - before[key] for key in ("live_imports", "live_exports")] == [1, 0]
    tensor.close()
    assert eventually(lambda: alive() is None)


@pytest.mark.parametrize(
    "fault",
    [{"version": 4}, {"typestr": ">f4"}, {"typestr": "|V2"}, {"strides": (12, 3)}, {"strides": (4,)}, {"stream": 0},
     {"mask": object()}, {"shape": (-1,)}, {"shape": None}, {"data": None}],
    ids=str,
)
def test_a_senseless_array_interface_is_refused(memory, fault):
    with pytest.raises(BufferError):
        hotbay.from_dlpack(Interface(memory, **fault))


def test_the_array_interface_describes_a_tensor_and_holds_its_memory(vendor):
    tensor = upload(np.full((2, 3), 5, np.float32), vendor.device_type)
    pointer = tensor.data_ptr
    assert tensor.__cuda_array_interface__ == Interface(pointer, stream=None).__cuda_array_interface__
    tensor.close()
    others = [hotbay.empty((2, 3), "float32") for _ in range(8)]
    assert pointer not in [other.data_ptr for other in others] and vendor.read(pointer, 6, 0) == [5] * 6


def test_the_array_interface_gives_strides_in_bytes_and_only_numpys_types(memory):
    interface = hotbay.from_dlpack(Interface(memory, shape=(3, 2), strides=(4, 12))).__cuda_array_interface__
    assert interface["strides"] == (4, 12)
    assert hotbay.empty(0, "bool").__cuda_array_interface__["data"] == (0, False)
    assert not hasattr(hotbay.empty(1, "bfloat16"), "__cuda_array_interface__")


@pytest.mark.parametrize("protocol", ["dlpack", "array interface"])
def test_a_peers_device_memory_is_reduced_in_place(vendor, protocol):
    world = hotbay.world()
    assert world.size == 2
    device = (vendor.device_type, 0)
    with vendor.memory(4 * 4096) as pointer:
        vendor.fill(pointer, int(np.float32(world.rank + 1).view(np.int32)), 4096, 0)
        vendor.synchronize(0)
        before = hotbay.stats()
        if protocol == "dlpack":
            peer = Producer(pointer, [4096], dtype=(2, 32), device=device)
        else:
            peer = Interface(pointer, shape=(4096,))
        world.reduce(peer, peer, "sum")
        assert vendor.read(pointer, 4096, 0) == [3] * 4096
        assert eventually(lambda: hotbay.stats()["live_imports"] == before["live_imports"])
