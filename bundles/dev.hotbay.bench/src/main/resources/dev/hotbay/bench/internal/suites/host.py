"""PyTorch on the host. For each line with a number of calls, it prints their nanoseconds and a digest of the result."""

import sys
import time
from collections.abc import Callable

import torch

HIDDEN = 4096
PAGE = 4096
PERIOD = 251


def activations(*tokens: int) -> Callable[[], float]:
    torch.set_num_threads(1)

    def allocate_all() -> float:
        pages = 0
        for count in tokens:
            memory = torch.empty((count, HIDDEN), dtype=torch.bfloat16)
            pages += memory.view(torch.uint8).view(-1)[::PAGE].fill_(1).numel()
            del memory
        return pages

    return allocate_all


def convert(size: int, threads: int) -> Callable[[], float]:
    torch.set_num_threads(threads)
    source = (torch.arange(size // 2, dtype=torch.int32) % PERIOD).to(torch.bfloat16)
    target = torch.empty(source.shape, dtype=torch.float32)
    return lambda: target.copy_(source)[-PERIOD:].sum().item()


def main() -> None:
    work = {"activations": activations, "convert": convert}[sys.argv[1]](*map(int, sys.argv[2:]))
    for line in sys.stdin:
        start = time.perf_counter_ns()
        digests = [work() for _ in range(int(line))]
        print(time.perf_counter_ns() - start, digests[-1], flush=True)


main()
