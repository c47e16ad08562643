"""Needs a real GPU, with GPU PyTorch or CuPy: hotbay run --ranks 2 run_pytest.py test_hardware.py."""

import hotbay
import pytest
import torch
from peers import CUDA, ROCM, struct_in

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU, and PyTorch built for it")


@pytest.fixture
def world():
    return hotbay.world()


@pytest.fixture
def gpu(world):
    index = world.rank % torch.cuda.device_count()
    torch.cuda.set_device(index)
    return index


def total(world):
    return world.size * (world.size + 1) / 2


def test_a_torch_tensor_is_reduced_in_place(world, gpu):
    tensor = torch.full((4096,), world.rank + 1.0, device="cuda")
    pointer = tensor.data_ptr()
    world.reduce(tensor, tensor, "sum")
    assert tensor.data_ptr() == pointer and tensor.tolist() == [total(world)] * 4096


def test_the_device_type_is_the_vendors(gpu):
    tensor = hotbay.from_dlpack(torch.zeros(1, device="cuda"))
    capsule = tensor.__dlpack__()
    expected = ROCM if torch.version.hip else CUDA
    assert (tensor.__dlpack_device__(), struct_in(capsule).tensor.device_type) == ((expected, gpu), expected)


def test_an_import_waits_for_torchs_stream(gpu):
    with torch.cuda.stream(torch.cuda.Stream()):
        tensor = torch.zeros(4096, device="cuda")
        torch.cuda._sleep(200_000_000)
        view = hotbay.from_dlpack(tensor.fill_(9))
    assert torch.from_dlpack(view.__dlpack__(dl_device=(1, 0))).tolist() == [9] * 4096


def test_a_cupy_array_crosses_by_the_array_interface(world, gpu):
    cupy = pytest.importorskip("cupy")

    class InterfaceOnly:
        def __init__(self, owner):
            self.owner, self.__cuda_array_interface__ = owner, owner.__cuda_array_interface__

    with cupy.cuda.Device(gpu):
        source = hotbay.from_dlpack(torch.full((4096,), world.rank + 1.0, device="cuda"))
        array = cupy.asarray(InterfaceOnly(source))
        assert array.data.ptr == source.data_ptr == hotbay.from_dlpack(InterfaceOnly(array)).data_ptr
        world.reduce(array, array, "sum")
        assert array.data.ptr == source.data_ptr and array.get().tolist() == [total(world)] * 4096
