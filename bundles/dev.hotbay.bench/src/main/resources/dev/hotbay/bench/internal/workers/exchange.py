"""One DLPack exchange with its release, to NumPy and from it. The result is dropped at once, which releases it."""

import importlib.util
import timeit

import hotbay
import numpy

VALUES = numpy.arange(1024, dtype=numpy.float32)
ours = hotbay.empty(VALUES.shape, "float32")
array = VALUES.copy()

# The consumer, the producer and the producer's address.
EXCHANGES = {
    "hotbay-to-numpy": (numpy.from_dlpack, ours, ours.data_ptr),
    "hotbay-from-numpy": (hotbay.from_dlpack, array, array.ctypes.data),
}
if importlib.util.find_spec("torch"):
    import torch

    theirs = torch.tensor(VALUES)
    EXCHANGES["torch-to-numpy"] = (numpy.from_dlpack, theirs, theirs.data_ptr())
    EXCHANGES["torch-from-numpy"] = (torch.from_dlpack, array, array.ctypes.data)

TIMERS = {
    name: timeit.Timer("consume(producer)", globals={"consume": consume, "producer": producer})
    for name, (consume, producer, _) in EXCHANGES.items()
}


def contenders() -> list[str]:
    return list(EXCHANGES)


def run(name: str, calls: int) -> None:
    TIMERS[name].timeit(calls)


def is_right(name: str) -> bool:
    """Whether an exchange shares the producer's memory, and every one so far has been released."""
    consume, producer, address = EXCHANGES[name]
    result = consume(producer)
    view = result if isinstance(result, numpy.ndarray) else numpy.from_dlpack(result)
    shared = view.ctypes.data == address and view.shape == VALUES.shape and view.dtype == VALUES.dtype
    del result, view
    live = hotbay.stats()
    return shared and live["live_imports"] == 0 and live["live_exports"] == 0
