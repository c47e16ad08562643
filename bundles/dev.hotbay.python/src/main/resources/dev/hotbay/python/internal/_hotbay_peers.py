"""What an exchange asks of the other library, and what has to be known about PyTorch and CuPy.

The stable ABI passes keywords only in a dict, which costs more than a call through these functions.
"""

import sys


def request(producer, **options):
    """Asks for DLPack 1.x, and again without a version if the producer does not know the keyword."""
    # PyTorch refuses to export its conjugate bit, but drops its negation bit without a word.
    if hasattr(producer, "is_neg") and producer.is_neg() is True:
        raise BufferError("A tensor with PyTorch's negation bit cannot be viewed. Pass tensor.resolve_neg().")
    # Nor does it export a parameter. As with torch.distributed, a write into one goes unseen by autograd.
    if getattr(producer, "requires_grad", False) is True and hasattr(producer, "detach"):
        producer = producer.detach()
    try:
        return producer.__dlpack__(max_version=(1, 3), **options)
    except TypeError:
        return producer.__dlpack__(**options)


def request_on(producer, stream):
    return request(producer, stream=stream)


def request_unordered(producer):
    """Gives a capsule and the stream that PyTorch or CuPy is working on, so that no other stream has to wait for it."""
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if isinstance(producer, getattr(torch, "Tensor", ())):
        # PyTorch exports only from its current device, which it may remember by itself and not ask the driver for.
        with torch.cuda.device(producer.device):
            _refuse_if(torch.cuda.is_current_stream_capturing(), "PyTorch")
            return request(producer, stream=-1), torch.cuda.current_stream().cuda_stream
    if isinstance(producer, getattr(cupy, "ndarray", ())):
        # CuPy goes by the current stream of the current device, wherever the array is.
        with producer.device:
            stream = cupy.cuda.get_current_stream()
            # It cannot capture on HIP, where some releases raise when they are asked.
            _refuse_if(not cupy.cuda.runtime.is_hip and stream.is_capturing(), "CuPy")
            return request(producer, stream=-1), stream.ptr
    return None


def _refuse_if(capturing, library):
    if capturing:
        raise BufferError(
            f"Hotbay cannot take a tensor while {library} is capturing a graph: the work that makes its values is "
            "being recorded, and not run. Call Hotbay before the capture, or after it."
        )


def owner_of_stream(handle):
    """PyTorch's streams come from a pool that is never destroyed, so only CuPy's need holding."""
    cuda = getattr(sys.modules.get("cupy"), "cuda", None)
    stream = cuda and cuda.get_current_stream()
    return stream if stream is not None and stream.ptr == handle else None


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
