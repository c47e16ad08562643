"""The work of AllReduceWork.java, on PyTorch's Gloo.

Arguments: a file to meet in, the rank, the number of ranks, milliseconds to warm up and to measure, sizes.
"""

import os
import sys
import time

import numpy
import torch
import torch.distributed as dist

FIRST_BYTE = 0x3C
PERIOD = 61
FEWEST_SAMPLES = 5
BATCH_SECONDS = 0.01


def verify(right: bool) -> None:
    if not right:
        sys.exit("Wrong result: an element of a sum.")


def measure(size: int, rank: int, ranks: int, warm_seconds: float, measure_seconds: float) -> None:
    octets = numpy.empty(size, numpy.uint8)
    data = octets.view(numpy.float32)
    tensor = torch.from_numpy(data)
    sums = [
        sum(float(numpy.full(4, FIRST_BYTE + other + turn, numpy.uint8).view(numpy.float32)[0]) for other in range(ranks))
        for turn in (0, 1)
    ]

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for call in range(calls):
            expected = sums[call % 2]
            octets.fill(FIRST_BYTE + rank + call % 2)
            dist.all_reduce(tensor)
            verify(abs(data[-1] - expected) <= expected * 1e-6)
        seconds = torch.tensor([time.perf_counter() - start])
        verify(data.min() == data.max())
        dist.all_reduce(seconds, dist.ReduceOp.MAX)
        return seconds.item()

    pattern = numpy.arange(data.size, dtype=numpy.int32) % PERIOD
    data[:] = pattern + rank
    dist.all_reduce(tensor)
    verify(numpy.array_equal(data, pattern * ranks + sum(range(ranks))))

    calls, spent = 1, 0.0
    while spent < warm_seconds:
        seconds = batch(calls)
        spent += seconds
        calls = max(1, min(int(calls * BATCH_SECONDS / seconds), calls * 4))
    rounds, spent = 0, 0.0
    while rounds < FEWEST_SAMPLES or spent < measure_seconds:
        seconds = batch(calls)
        rounds, spent = rounds + 1, spent + seconds
        print("sample", size, seconds / calls * 1e6)


def main() -> None:
    rank, ranks, warm, measured, *sizes = map(int, sys.argv[2:])
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    torch.set_num_threads(1)  # As torchrun does.
    dist.init_process_group("gloo", store=dist.FileStore(sys.argv[1], ranks), rank=rank, world_size=ranks)
    for size in sizes:
        measure(size, rank, ranks, warm / 1e3, measured / 1e3)
    dist.destroy_process_group()


main()
