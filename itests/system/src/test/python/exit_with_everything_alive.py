"""Leaves tensors alive on both sides, and daemon threads in the middle of exchanges."""

import atexit
import sys
import threading

import hotbay
import numpy as np
import torch

sys.kept = [
    torch.from_dlpack(hotbay.empty(4, "float32")),
    np.from_dlpack(hotbay.from_dlpack(torch.ones(4))),
    hotbay.from_dlpack(np.ones(4)),
    hotbay.empty(4, "float32").__dlpack__(),
]
atexit.register(lambda: print("finalised with", sys.kept[1].sum()))


def exchange():
    while True:
        try:
            np.from_dlpack(hotbay.from_dlpack(np.ones(4)), copy=True)
        except (hotbay.Error, BufferError):
            pass  # Hotbay stops before Python does.


threading.Thread(target=exchange, daemon=True).start()
