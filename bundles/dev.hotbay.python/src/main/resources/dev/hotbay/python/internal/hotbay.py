"""Hotbay's tensors, checkpoints and collectives, shared with any DLPack peer without a copy."""

# Java puts Tensor, Error, from_dlpack and _java here, and then runs this file: again for each revision of the
# bundle, in the same module. A child process imports the file without them.
import operator as _operator
import os as _os
import sys as _sys
import weakref as _weakref
from importlib.machinery import ModuleSpec as _ModuleSpec

__all__ = ["Error", "Tensor", "empty", "from_dlpack", "load", "save", "stats", "world"]
__spec__ = __spec__ or _ModuleSpec(__name__, None)

# A consumer of an array interface holds only the object, so an export holds the memory until that dies.
_lent = globals().get("_lent", _weakref.WeakKeyDictionary())


def _refuse(*args, **kwargs):
    raise Error(
        "Hotbay runs only in the process that 'hotbay run' started, and this is a child of that. "
        "Pass NumPy arrays between them, or start several ranks with 'hotbay run --ranks'."
    )


def _disconnect():
    """Keeps a process without a JVM from calling into Java."""
    global _java, _view
    _java = _view = Tensor.__dlpack__ = Tensor.__dlpack_device__ = _refuse
    Tensor.close = lambda tensor: None


if "_java" in globals():
    _view = from_dlpack
else:

    class Error(Exception):
        """A failure in Hotbay."""

    class Tensor:
        """A typed, strided view of Hotbay's memory, or of a peer's."""

        __new__ = _refuse

    _disconnect()


def _describing(name, convert, doc):
    return property(lambda tensor: convert(_java("describe", id(tensor), name)), doc=doc)


def _interface(tensor, kind, refusal=AttributeError):  # Consumers probe with hasattr.
    interface = _java(kind, id(tensor))
    if isinstance(interface, str):
        raise refusal(interface)
    return {key: tuple(value) if isinstance(value, list) else value for key, value in interface.items()}


def _lend(tensor, kind):
    interface = _interface(tensor, kind)
    if tensor not in _lent:
        # Such a consumer names no stream. The default one is where PyTorch and CuPy run unless told otherwise.
        _lent[tensor] = tensor.__dlpack__(max_version=(1, 0))
    return interface


class _HostView:
    """Holds the memory for as long as one array lives, which may be less than the tensor does."""

    def __init__(self, tensor, refusal):
        self.__array_interface__ = _interface(tensor, "host_interface", refusal)
        self.export = tensor.__dlpack__(max_version=(1, 0))


def _array_struct(tensor):
    """NumPy looks for this first, then for __array_interface__, then for __array__."""
    if _sys.modules.get("numpy") is None:
        raise AttributeError("__array_struct__ is for NumPy, which has not been imported.")
    return _sys.modules["numpy"].asarray(_HostView(tensor, AttributeError)).__array_struct__


def _array(tensor, dtype=None, copy=None):
    """Views a tensor on the host as a NumPy array."""
    import numpy

    view = _HostView(tensor, TypeError)
    return numpy.asarray(view, dtype) if copy is None else numpy.array(view, dtype, copy=copy)


def _length(tensor):
    shape = tensor.shape
    if not shape:
        raise TypeError("A tensor of no dimensions has no len().")
    return shape[0]


Tensor.shape = _describing("shape", tuple, "The size of each axis.")
Tensor.strides = _describing("strides", tuple, "The step along each axis, in elements.")
Tensor.dtype = _describing("dtype", str, "The element type, such as 'float32'.")
Tensor.data_ptr = _describing("data_ptr", int, "The address of the first element.")
Tensor.readonly = _describing("readonly", bool, "Whether writes are refused.")
Tensor.__cuda_array_interface__ = property(lambda tensor: _lend(tensor, "cuda_interface"))
Tensor.__array_interface__ = property(lambda tensor: _lend(tensor, "host_interface"))
Tensor.__array_struct__ = property(_array_struct)
Tensor.__array__ = _array
# There is no __buffer__: torch.asarray prefers it to DLPack, and reads any buffer as float32.
Tensor.__len__ = _length
Tensor.__bool__ = lambda tensor: True  # Or "if tensor:" would go by the length, and raise for a scalar.
Tensor.__repr__ = lambda tensor: _java("repr", id(tensor))
Tensor.__enter__ = lambda tensor: tensor
Tensor.__exit__ = lambda tensor, *_: tensor.close()


def _path(path):
    try:
        path = _os.fsdecode(path)
    except TypeError as error:
        raise ValueError(str(error)) from None
    # Java's working folder is fixed. abspath would also drop each "..", which is wrong after a symbolic link.
    return path if _os.path.isabs(path) else _os.path.join(_os.getcwd(), path)


def _device(device):
    """Also takes what PyTorch and the safetensors library call a device."""
    name = str(device) if type(device).__module__ == "torch" else device
    return "host:0" if name == "cpu" else name


def _source(x):
    """The values of a PyTorch tensor: its memory lacks a lazy conjugation or negation."""
    return x.detach().resolve_conj().resolve_neg() if hasattr(x, "resolve_neg") else x


_ndarray = None  # numpy.ndarray, once NumPy has been imported.


def from_dlpack(x, /):
    """Views any DLPack or CUDA Array Interface producer's memory."""
    global _ndarray
    if type(x) is _ndarray:
        # An array is on the host and names no stream, so Java need not call back to ask.
        try:
            x = x.__dlpack__(max_version=(1, 3))
        except TypeError:
            x = x.__dlpack__()
    elif _ndarray is None:
        _ndarray = getattr(_sys.modules.get("numpy"), "ndarray", None)
    return _view(x)


def empty(shape, dtype, device=None):
    """Allocates a tensor without clearing it. dtype is a name such as 'float32', and device an id such as 'cuda:0'."""
    try:
        sizes = [_operator.index(size) for size in (shape if hasattr(shape, "__iter__") else [shape])]
    except TypeError:
        raise ValueError(f"A shape is a sequence of integers, not {shape!r}.") from None
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
    return _java("empty", sizes, name, _device(device))


def load(path, device=None):
    """Loads a safetensors file, index or model folder, as a dict of tensors."""
    return _java("load", _path(path), _device(device))


def save(tensors, path, metadata=None):
    """Saves a dict of tensors, Hotbay's or any producer's, as a safetensors file. metadata is a dict of strings."""
    if hasattr(tensors, "items"):
        tensors = {name: _source(tensor) for name, tensor in tensors.items()}
    if hasattr(metadata, "items"):
        metadata = dict(metadata.items())
    _java("save", tensors, _path(path), {} if metadata is None else metadata)


def stats():
    """Counts live_buffers, live_imports and live_exports."""
    return _java("stats")


def world():
    """Gives the ranks that the launcher started. Call it again to recover from a failed collective."""
    return _World(*_java("world"))


class _World:
    """Blocking collectives on the tensors of any producer. op is 'sum', 'avg', 'product', 'min' or 'max'."""

    _token = None

    def __init__(self, rank, size):
        self.rank = rank
        self.size = size

    def all_reduce(self, send, recv=None, op="sum"):
        """Gives every rank the reduction: in recv, or else in place."""
        self.reduce(send, recv, op)

    def reduce(self, send, recv, op="sum", root=None):
        """Gives root the reduction, and every rank if there is no root. Other ranks may pass None as recv."""
        in_place = recv is None and root in (None, self.rank)
        _java("reduce", send if in_place else _source(send), recv, op, root, self._token)

    def broadcast(self, x, root):
        """Copies root's x into every other rank's."""
        _java("broadcast", _source(x) if root == self.rank else x, root, self._token)

    def all_gather(self, send, recv):
        """Gives every rank all ranks' inputs, in rank order."""
        _java("all_gather", _source(send), recv, self._token)

    def reduce_scatter(self, send, recv, op="sum"):
        """Gives each rank its part of the reduction."""
        _java("reduce_scatter", _source(send), recv, op, self._token)

    def barrier(self):
        """Waits until every rank has come this far."""
        _java("barrier", self._token)

    def split(self, color, key=0, device=None):
        """Gives the group of the ranks with this color, ordered by key; None for the color None. All ranks call it.

        A group serves one device: the given one, else that of the last collective, else the default.
        """
        color = None if color is None else _operator.index(color)
        made = _java("split", color, _operator.index(key), device, self._token)
        return None if made is None else _Group(*made)


class _Group(_World):
    """Some of the ranks, numbered from 0. Close it, or use it in a with statement."""

    def __init__(self, token, rank, size):
        super().__init__(rank, size)
        self._token = token

    def close(self):
        """Frees the group, and leaves its parent and its own groups open."""
        _java("close_group", self._token)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()
