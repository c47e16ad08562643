"""Hotbay's tensors, checkpoints and collectives, shared with any DLPack peer without a copy."""

# Tensor, Error, from_dlpack and _java are put here by Java before this file runs. It runs again for each
# revision of the bundle, in the same module.
import operator as _operator
import os as _os
import weakref as _weakref

__all__ = ["Error", "Tensor", "empty", "from_dlpack", "load", "save", "stats", "world"]

# A consumer of the CUDA Array Interface holds only the object, so an export holds the memory until that dies.
_lent = globals().get("_lent", _weakref.WeakKeyDictionary())


def _describing(name, convert, doc):
    return property(lambda tensor: convert(_java("describe", id(tensor), name)), doc=doc)


def _array_interface(tensor):
    interface = _java("array_interface", id(tensor))
    if isinstance(interface, str):
        raise AttributeError(interface)  # Consumers probe with hasattr.
    if tensor not in _lent:
        _lent[tensor] = tensor.__dlpack__(stream=-1, max_version=(1, 0))
    return {key: tuple(value) if isinstance(value, list) else value for key, value in interface.items()}


Tensor.shape = _describing("shape", tuple, "The size of each axis.")
Tensor.strides = _describing("strides", tuple, "The step along each axis, in elements.")
Tensor.dtype = _describing("dtype", str, "The element type, such as 'float32'.")
Tensor.data_ptr = _describing("data_ptr", int, "The address of the first element.")
Tensor.readonly = _describing("readonly", bool, "Whether writes are refused.")
Tensor.__cuda_array_interface__ = property(_array_interface)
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


def empty(shape, dtype, device=None):
    """Allocates a tensor without clearing it. dtype is a name such as 'float32', and device an id such as 'cuda:0'."""
    try:
        sizes = [_operator.index(size) for size in (shape if hasattr(shape, "__iter__") else [shape])]
    except TypeError:
        raise ValueError(f"A shape is a sequence of integers, not {shape!r}.") from None
    name = dtype.__name__ if isinstance(dtype, type) else str(dtype).removeprefix("torch.")
    return _java("empty", sizes, name, device)


def load(path, device=None):
    """Loads a safetensors file, index or model folder, as a dict of tensors."""
    return _java("load", _path(path), device)


def save(tensors, path):
    """Saves a dict of tensors, Hotbay's or any producer's, as a safetensors file."""
    _java("save", tensors, _path(path))


def stats():
    """Counts live_buffers, live_imports and live_exports."""
    return _java("stats")


def world():
    """Gives the ranks that the launcher started. Call it again to recover from a failed collective."""
    return _World(*_java("world"))


class _World:
    """Blocking collectives on the tensors of any producer. op is 'sum', 'avg', 'product', 'min' or 'max'."""

    def __init__(self, rank, size):
        self.rank = rank
        self.size = size

    def all_reduce(self, send, recv=None, op="sum"):
        """Gives every rank the reduction: in recv, or else in place."""
        _java("reduce", send, recv, op, None)

    def reduce(self, send, recv, op="sum", root=None):
        """Gives root the reduction, and every rank if there is no root. Other ranks may pass None as recv."""
        _java("reduce", send, recv, op, root)

    def broadcast(self, x, root):
        """Copies root's x into every other rank's."""
        _java("broadcast", x, root)

    def all_gather(self, send, recv):
        """Gives every rank all ranks' inputs, in rank order."""
        _java("all_gather", send, recv)

    def reduce_scatter(self, send, recv, op="sum"):
        """Gives each rank its part of the reduction."""
        _java("reduce_scatter", send, recv, op)

    def barrier(self):
        """Waits until every rank has come this far."""
        _java("barrier")
