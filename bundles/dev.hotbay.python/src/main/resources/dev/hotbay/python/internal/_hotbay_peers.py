"""What an exchange asks of the other library, and what has to be known about PyTorch and CuPy.

The stable ABI passes keywords only in a dict, which costs more than a call through these functions.
"""

import sys


def request(producer, **options):
    """Asks for DLPack 1.x, and again without a version if the producer does not know the keyword."""
    # PyTorch refuses to export its conjugate bit, but drops its negation bit without a word.
    if hasattr(producer, "is_neg") and producer.is_neg() is True:
        raise BufferError("A tensor with PyTorch's negation bit cannot be viewed. Pass tensor.resolve_neg().")
    try:
        return producer.__dlpack__(max_version=(1, 3), **options)
    except TypeError:
        return producer.__dlpack__(**options)


def request_numpy(array):
    try:
        return array.__dlpack__(max_version=(1, 3))
    except TypeError:
        return array.__dlpack__()


def request_on(producer, stream):
    return request(producer, stream=stream)


def says_read_only(producer):
    """A legacy capsule has no flag, but JAX, for one, marks its buffers and its array interface."""
    for name in ("__array_interface__", "__cuda_array_interface__"):
        try:
            data = getattr(producer, name)["data"]
            if isinstance(data, tuple) and data[1]:
                return True
        except Exception:
            pass  # It does not speak this protocol, or not for this tensor.
    try:
        with memoryview(producer) as view:
            return view.readonly
    except Exception:
        return False


def is_called_by_torch():
    caller = sys._getframe().f_back
    return caller is not None and caller.f_globals.get("__name__") == "torch.utils.dlpack"
