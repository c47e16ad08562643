"""Runs on two ranks, which go through these tests in step."""

import mmap
import os
import re
import threading
import time

import hotbay
import numpy as np
import pytest
import torch
from peers import Producer

world = hotbay.world()


def mine(count):
    return np.full(count, world.rank + 1, np.float32)


@pytest.mark.parametrize("target", [np.zeros(8, np.float32)[::2], np.frombuffer(bytes(16), np.float32)])
def test_a_bad_target_is_refused_without_the_other_rank(target):
    assert world.size == 2
    if world.rank == 0:
        for call in (
            lambda: world.all_reduce(target),
            lambda: world.reduce(mine(4), target, root=0),
            lambda: world.broadcast(target, 1),
            lambda: world.all_gather(mine(2), target),
            lambda: world.reduce_scatter(mine(8), target),
        ):
            with pytest.raises(ValueError, match="contiguous|read-only"):
                call()


def test_a_bad_operation_or_root_is_refused_without_the_other_rank():
    if world.rank == 1:
        with pytest.raises(ValueError, match="avg"):
            world.all_reduce(mine(1), op="median")
        with pytest.raises(ValueError, match="root"):
            world.broadcast(mine(1), 2)


def test_reduce_without_a_root_reduces_a_torch_tensor_in_place():
    tensor = torch.full((4096,), world.rank + 1.0)
    pointer = tensor.data_ptr()
    world.reduce(tensor, tensor, "sum")
    assert tensor.data_ptr() == pointer and tensor.tolist() == [3.0] * 4096


def test_a_split_renumbers_nests_and_lets_a_rank_stay_out():
    with pytest.raises(ValueError, match="color"):
        world.split(-1)
    with world.split(0, key=-world.rank) as group:
        assert (group.rank, group.size) == (1 - world.rank, 2)
        both = np.zeros(2, np.float32)
        group.all_gather(mine(1), both)
        assert both.tolist() == [2, 1]
        first = mine(1)
        group.broadcast(first, 0)
        assert first[0] == 2
        alone = group.split(np.int64(3) if world.rank else None)
    with pytest.raises(ValueError, match="closed"):
        group.barrier()
    assert (alone is None) == (world.rank == 0)
    if alone:
        alone.all_reduce(first)
        assert (alone.size, first[0]) == (1, 2)
        alone.close()
    world.barrier()


def test_all_reduce_works_in_place_or_into_a_result():
    array, result = mine(4096), np.zeros(4096, np.float32)
    array.flags.writeable = False
    world.all_reduce(array, hotbay.from_dlpack(result), op="avg")
    assert set(result) == {1.5} and set(array) == {world.rank + 1}
    world.all_reduce(result)
    assert set(result) == {3.0}


def test_reduce_with_a_root_writes_only_there():
    result = np.zeros(2, np.float32)
    world.reduce(mine(2), result, op="max", root=0)
    assert result.tolist() == ([2, 2] if world.rank == 0 else [0, 0])


def test_broadcast_gather_and_scatter():
    array, gathered, part = mine(2), np.zeros(4, np.float32), np.zeros(2, np.float32)
    world.all_gather(array, gathered)
    world.reduce_scatter(gathered, part)
    world.broadcast(array, 1)
    assert (gathered.tolist(), set(part), set(array)) == ([1, 1, 2, 2], {2 * (world.rank + 1)}, {2})


def test_a_blocking_call_lets_other_threads_run(pytestconfig):
    signal = pytestconfig.invocation_params.dir / "rank 0 ran meanwhile"
    if world.rank == 0:
        # Rank 1 comes to the barrier only once a thread of rank 0 has run while its main thread waits there.
        timer = threading.Timer(0.3, signal.touch)
        timer.start()
    else:
        deadline = time.monotonic() + 30
        while not signal.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert signal.exists()
        signal.unlink()
    world.barrier()


def test_the_world_can_be_joined_again_after_a_failure():
    with pytest.raises(hotbay.Error):
        world.all_reduce(mine(4 + 4 * world.rank))
    array = mine(1)
    hotbay.world().all_reduce(array)
    assert array[0] == 3


def test_parameters_and_lazy_views_are_reduced_by_value():
    parameter, result = torch.nn.Parameter(torch.full((2,), world.rank + 1.0)), torch.zeros(2)
    world.all_reduce(parameter)
    negated = torch.tensor([1 + 2j]).conj().imag
    world.all_gather(negated, result)
    assert (parameter.tolist(), result.tolist()) == ([3, 3], [-2, -2])
    with pytest.raises(BufferError, match="negation"):
        world.all_reduce(negated)


def test_channels_last_tensors_and_more_types():
    expected = torch.arange(24.0).reshape(2, 3, 2, 2)
    image = (expected * world.rank).contiguous(memory_format=torch.channels_last)
    world.broadcast(image, 1)
    assert torch.equal(image, expected)

    flags = torch.tensor([False, world.rank == 1, True])
    world.all_reduce(flags, op="max")
    assert flags.tolist() == [False, True, True]
    for values in (torch.tensor([3, -4], dtype=torch.int16), torch.tensor([1 + 2j], dtype=torch.complex64)):
        total = values.clone()
        world.all_reduce(total)
        assert torch.equal(total, 2 * values)


@pytest.mark.parametrize("versioned", [False, True], ids=["legacy", "unflagged"])
def test_a_read_only_mapping_is_a_source_and_never_a_target(versioned):
    if versioned and tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) < (6, 11):
        pytest.skip("a versioned struct is believed before Linux 6.11")
    pages = np.frombuffer(mmap.mmap(-1, 4096, prot=mmap.PROT_READ), np.float32)
    producers = []

    def mapped():
        producers.append(Producer(pages.ctypes.data, [4], dtype=(2, 32), versioned=versioned))
        return producers[-1]

    for call in (
        lambda: world.all_reduce(mapped()),
        lambda: world.broadcast(mapped(), 1 - world.rank),
        lambda: world.all_gather(mine(2), mapped()),
        lambda: world.reduce_scatter(mine(8), mapped()),
    ):
        with pytest.raises(ValueError, match="read-only"):
            call()
    with hotbay.from_dlpack(mapped()) as tensor:
        assert tensor.readonly and not np.from_dlpack(tensor).flags.writeable and not np.asarray(tensor).flags.writeable
        result = mine(4)
        world.all_reduce(tensor, result)
    writable = mine(4)
    world.all_reduce(writable.__dlpack__())
    assert (set(result), set(writable)) == ({0}, {3})
