"""Does one accelerator suite's work in PyTorch, and prints samples as Sampler.java does.

Arguments: the suite, Hotbay's name for the device, the milliseconds to measure for, then the suite's own.
"""

import faulthandler
import sys
import time
import zlib
from collections.abc import Callable

import torch

BATCH_SECONDS = 0.01
FEWEST_SAMPLES = 5
SUITE, DEVICE_ID, MILLIS, *ARGUMENTS = sys.argv[1:]


def absent(reason: str) -> None:
    print("note absent", reason)
    sys.exit(0)


def find_device() -> torch.device:
    kind, ordinal = DEVICE_ID.split(":")
    other = "Install a build for it from pytorch.org, or point HOTBAY_PYTHON at one."
    if kind == "host":
        return torch.device("cpu")
    if kind == "ascend":
        try:
            import torch_npu  # noqa: F401
        except ImportError:
            absent("PyTorch reaches Ascend through torch_npu: 'pip install torch-npu'.")
        return torch.device("npu", int(ordinal))
    if kind not in ("cuda", "rocm"):
        absent(f"PyTorch has no {kind} devices.")
    # A build for ROCm calls its devices cuda too.
    if (torch.version.hip if kind == "rocm" else torch.version.cuda) is None:
        absent(f"PyTorch {torch.__version__} was built without {kind}. {other}")
    if int(ordinal) >= torch.cuda.device_count():
        absent(f"PyTorch {torch.__version__} does not see {DEVICE_ID}, perhaps as the driver is too old. {other}")
    return torch.device("cuda", int(ordinal))


def verify(right: bool, what: str) -> None:
    if not right:
        sys.exit(f"Wrong result: {what}.")


def sample(name: str, call: Callable[[], object], check: Callable[[], None] = lambda: None) -> None:
    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        seconds = time.perf_counter() - start
        check()
        return seconds

    batch(1)  # The first call loads kernels and fills the caches.
    calls = 1
    while int(MILLIS) and batch(calls) < BATCH_SECONDS / 2:
        calls *= 2
    times: list[float] = []
    while len(times) < FEWEST_SAMPLES or sum(times) * 1000 < int(MILLIS):
        times.append(batch(calls))
    print(*(f"sample {name} {seconds / calls * 1e6}" for seconds in times), sep="\n", flush=True)


def allocate(size: str) -> None:
    count = int(size)
    sample("device", lambda: torch.empty(count, dtype=torch.uint8, device=DEVICE))
    sample("pinned", lambda: torch.empty(count, dtype=torch.uint8, pin_memory=PIN))


def transfer(size: str) -> None:
    noise = torch.randint(1, 256, (int(size),), dtype=torch.uint8)
    pinned = torch.empty(int(size), dtype=torch.uint8, pin_memory=PIN)
    first, second = (torch.empty_like(noise, device=DEVICE) for _ in range(2))

    def way(name: str, source: torch.Tensor, target: torch.Tensor) -> None:
        def copy() -> None:
            target.copy_(source, non_blocking=True)
            synchronize()

        def check() -> None:
            verify(torch.equal(target.cpu(), noise), "the copied bytes")
            target.zero_()
            synchronize()

        source.copy_(noise)
        target.zero_()
        sample(name, copy, check)

    way("up", pinned, first)
    way("down", first, pinned)
    way("within", first, second)


def replay(fills: str) -> None:
    if not hasattr(BACKEND, "CUDAGraph"):
        absent(f"PyTorch's graphs are timed on CUDA and ROCm only, and not on {DEVICE_ID}.")
    rows = torch.zeros(int(fills), 256, dtype=torch.uint8, device=DEVICE)
    parts = rows.unbind()
    expected = torch.arange(1, len(parts) + 1, dtype=torch.uint8).unsqueeze(1).expand(rows.shape)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for index, part in enumerate(parts):
            part.fill_(index + 1)

    def run() -> None:
        graph.replay()
        synchronize()

    def check() -> None:
        verify(torch.equal(rows.cpu(), expected), "a filled byte")
        rows.zero_()
        synchronize()

    sample("replay", run, check)


def launch(launches: str) -> None:
    counts = torch.zeros(256, dtype=torch.int32, device=DEVICE)
    each = range(int(launches))
    runs = 0

    def run() -> None:
        nonlocal runs
        for _ in each:
            counts.add_(1)
        synchronize()
        runs += 1

    sample("launch", run, lambda: verify(bool((counts.cpu() == runs * len(each)).all()), "a count"))


def checkpoint(path: str, checksum: str) -> None:
    from safetensors.torch import load_file

    torch.zeros(1, device=DEVICE)  # Opening the vendor's context is no part of a load.
    synchronize()
    start = time.perf_counter()
    tensors = load_file(path, device=str(DEVICE))
    synchronize()
    seconds = time.perf_counter() - start
    crc = 0
    for name in sorted(tensors):
        crc = zlib.crc32(tensors[name].cpu().numpy(), crc)
    verify(crc == int(checksum), "the loaded bytes")
    print("sample load", seconds * 1e6)


faulthandler.enable()
DEVICE = find_device()
# The processor stands in for an accelerator where this script itself is tested.
PIN = DEVICE.type != "cpu"
BACKEND = getattr(torch, DEVICE.type)
BACKEND.set_device(DEVICE)
synchronize = BACKEND.current_stream().synchronize if PIN else BACKEND.synchronize
print("note version", torch.__version__)
{work.__name__: work for work in (allocate, transfer, replay, launch, checkpoint)}[SUITE](*ARGUMENTS)
