import weakref

import hotbay
import numpy as np
import pytest
import safetensors.torch
import torch
from peers import Producer, int32s, struct_in

TYPES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64 complex32 complex64 "
    "complex128 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz float8_e8m0fnu float4_e2m1fn_x2"
).split()

pytestmark = pytest.mark.filterwarnings("ignore:ComplexHalf")


def sample(dtype):
    kind = getattr(torch, dtype)
    raw = torch.arange(6 * kind.itemsize, dtype=torch.uint8)
    return (raw % 2 if dtype == "bool" else raw).view(kind).reshape(2, 3)


def same_bytes(a, b):
    return a.dtype == b.dtype and torch.equal(a.view(torch.uint8), b.view(torch.uint8))


@pytest.mark.parametrize("dtype", TYPES)
def test_hotbay_views_torchs_memory(dtype):
    original = sample(dtype)
    tensor = hotbay.from_dlpack(original)
    assert (tensor.dtype, tensor.shape, tensor.data_ptr) == (dtype, (2, 3), original.data_ptr())
    copy = torch.from_dlpack(tensor, copy=True)
    assert copy.data_ptr() != original.data_ptr() and same_bytes(copy, original)


@pytest.mark.parametrize("dtype", TYPES)
def test_torch_writes_into_hotbays_memory(dtype):
    tensor = hotbay.empty((2, 3), getattr(torch, dtype))
    view = torch.from_dlpack(tensor)
    assert view.data_ptr() == tensor.data_ptr
    view.view(torch.uint8).copy_(sample(dtype).view(torch.uint8))
    assert same_bytes(torch.from_dlpack(tensor, copy=True), sample(dtype))


@pytest.mark.parametrize(
    "dtype, code, bits",
    [("bool", 6, 8), ("bfloat16", 4, 16), ("float8_e4m3fn", 10, 8), ("float8_e5m2", 12, 8), ("float8_e8m0fnu", 14, 8)],
)
def test_narrow_types_have_the_headers_codes(dtype, code, bits):
    capsule = hotbay.from_dlpack(sample(dtype)).__dlpack__()
    assert (struct_in(capsule).tensor.code, struct_in(capsule).tensor.bits) == (code, bits)


@pytest.mark.parametrize(
    "original",
    [torch.arange(12).reshape(3, 4)[1:, ::2].T, torch.tensor(7).expand(4), torch.tensor(2.5), torch.zeros(0, 3)],
    ids=["strided", "broadcast", "scalar", "empty"],
)
@pytest.mark.parametrize("copy", [False, True])
def test_views_keep_their_values(original, copy):
    assert torch.equal(torch.from_dlpack(hotbay.from_dlpack(original), copy=copy), original)


def test_a_reversed_view_reaches_torch_only_as_a_copy():
    tensor = hotbay.from_dlpack(np.arange(6).reshape(2, 3)[:, ::-1])
    with pytest.raises(BufferError, match="negative stride"):
        torch.from_dlpack(tensor)
    assert torch.from_dlpack(tensor, copy=True).tolist() == [[2, 1, 0], [5, 4, 3]]


def test_legacy_capsules_cross_both_ways():
    tensor = hotbay.from_dlpack(torch.utils.dlpack.to_dlpack(torch.arange(3)))
    assert torch.from_dlpack(tensor.__dlpack__()).tolist() == [0, 1, 2]


def test_torchs_storage_lives_as_long_as_the_view():
    array = np.arange(3)
    buffer = weakref.ref(array)
    tensor = hotbay.from_dlpack(torch.from_numpy(array))
    del array
    assert buffer() is not None
    tensor.close()
    assert buffer() is None


def test_torch_finds_its_maths_libraries():
    assert (torch.ones(64, 64) @ torch.ones(64, 64)).sum() == 64**3


@pytest.mark.parametrize("shape", [(1, 3), (1,), (0, 3)])
def test_a_negative_stride_that_is_never_taken_is_no_obstacle(shape):
    array = np.arange(np.prod(shape)).reshape(shape)[::-1]
    assert torch.from_dlpack(hotbay.from_dlpack(array)).tolist() == array.tolist()


def test_an_import_is_released_at_once_with_the_torch_tensor_that_held_it():
    array = np.zeros(4)
    alive = weakref.ref(array)
    tensor = torch.from_dlpack(hotbay.from_dlpack(array))
    del array
    assert alive() is not None
    del tensor
    assert alive() is None


COMPLEX = torch.tensor([1 + 2j, 3 + 4j])
LAZY = {
    "negated": (COMPLEX.conj().imag, [-2, -4]),
    "conjugated": (COMPLEX.conj(), [1 - 2j, 3 - 4j]),
}


@pytest.mark.parametrize("kind", LAZY)
def test_what_memory_alone_does_not_say_is_saved_by_value_and_never_viewed(kind, tmp_path):
    tensor, values = LAZY[kind]
    hotbay.save({"x": tensor}, tmp_path / "x.safetensors")
    assert safetensors.torch.load_file(tmp_path / "x.safetensors")["x"].tolist() == values
    with pytest.raises(BufferError):
        hotbay.from_dlpack(tensor)


@pytest.mark.parametrize("tensor", [torch.nn.Parameter(torch.ones(2)), torch.ones(2, requires_grad=True) * 1])
def test_a_tensor_with_a_gradient_is_saved_and_viewed_as_if_detached(tensor, tmp_path):
    hotbay.save({"x": tensor}, tmp_path / "x.safetensors")
    assert safetensors.torch.load_file(tmp_path / "x.safetensors")["x"].tolist() == [1, 1]
    with hotbay.from_dlpack(tensor) as view:
        assert view.data_ptr == tensor.data_ptr()
        np.from_dlpack(view)[0] = 5
    assert tensor.tolist() == [5, 1] and tensor.requires_grad


def test_4_bit_weights_come_back_as_the_pairs_that_were_saved(tmp_path):
    original, path = sample("float4_e2m1fn_x2"), tmp_path / "fp4.safetensors"
    safetensors.torch.save_file({"w": original}, path)
    loaded = hotbay.load(path, torch.device("cpu"))["w"]
    assert (loaded.shape, loaded.dtype) == ((2, 6), "float4_e2m1fn")
    assert torch.from_dlpack(loaded).data_ptr() == loaded.data_ptr
    assert same_bytes(torch.from_dlpack(loaded), original) and same_bytes(torch.from_dlpack(loaded, copy=True), original)
    with pytest.raises(BufferError, match="pairs"):
        torch.from_dlpack(hotbay.empty((2, 3), "float4_e2m1fn"))


@pytest.mark.parametrize("convert", [torch.asarray, torch.as_tensor])
def test_torchs_other_conversions_keep_the_type(convert):
    assert convert(hotbay.from_dlpack(np.arange(3))).tolist() == [0, 1, 2]


@pytest.mark.parametrize("device_type", [3, 11])
def test_pinned_memory_reaches_torch_and_the_cpu_without_a_copy(device_type):
    producer = Producer(int32s([4, 5]), [2], device=(device_type, 0))
    with hotbay.from_dlpack(producer) as tensor:
        assert tensor.__dlpack_device__() == (device_type, 0)
        for options in ({}, {"device": "cpu", "copy": False}):
            assert torch.from_dlpack(tensor, **options).data_ptr() == tensor.data_ptr
        assert np.from_dlpack(tensor, device="cpu", copy=False).ctypes.data == tensor.data_ptr
        assert torch.from_dlpack(tensor, copy=True).tolist() == [4, 5]
