"""A DLPack producer and consumer written against dlpack.h with ctypes, which can do what no library would."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p, py_object

CPU, CUDA, CUDA_HOST, ROCM = 1, 2, 3, 10
READ_ONLY, IS_COPIED = 1, 2

Deleter = ctypes.CFUNCTYPE(None, c_void_p)


class DLTensor(ctypes.Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    ]


class Legacy(ctypes.Structure):
    _fields_ = [("tensor", DLTensor), ("context", c_void_p), ("deleter", Deleter)]


class Versioned(ctypes.Structure):
    _fields_ = [
        ("major", c_uint32),
        ("minor", c_uint32),
        ("context", c_void_p),
        ("deleter", Deleter),
        ("flags", c_uint64),
        ("tensor", DLTensor),
    ]


def _api(name, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_new_capsule = _api("PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
_capsule_pointer = _api("PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
_rename_capsule = _api("PyCapsule_SetName", c_int32, py_object, c_char_p)
capsule_name = _api("PyCapsule_GetName", c_char_p, py_object)


def struct_in(capsule):
    """The struct of an unconsumed capsule, valid while that is."""
    name = capsule_name(capsule)
    return {b"dltensor": Legacy, b"dltensor_versioned": Versioned}[name].from_address(_capsule_pointer(capsule, name))


def consume(capsule):
    """Takes the struct, and with it the duty to call its deleter."""
    struct = struct_in(capsule)
    _rename_capsule(capsule, b"used_dltensor" if isinstance(struct, Legacy) else b"used_dltensor_versioned")
    return struct


def _longs(values):
    return None if values is None else (c_int64 * len(values))(*values)


class Producer:
    """Hands out one struct, whatever it is asked for, and counts the calls to its deleter."""

    def __init__(self, data, shape, strides=None, *, versioned=True, dtype=(0, 32), device=(CPU, 0), byte_offset=0):
        self.data, self.device = data, device
        self.deletions, self.requests = 0, []
        address = data if isinstance(data, int) else ctypes.addressof(data)
        tensor = DLTensor(address, *device, len(shape or ()), *dtype, 1, _longs(shape), _longs(strides), byte_offset)
        deleter = Deleter(self._deleted)
        self.struct = Versioned(1, 0, None, deleter, 0, tensor) if versioned else Legacy(tensor, None, deleter)

    def _deleted(self, address):
        assert address == ctypes.addressof(self.struct)
        self.deletions += 1

    def __dlpack_device__(self):
        return self.device

    def __dlpack__(self, **request):
        self.requests.append(request)
        name = b"dltensor" if isinstance(self.struct, Legacy) else b"dltensor_versioned"
        self.capsule = _new_capsule(ctypes.addressof(self.struct), name, None)
        return self.capsule


class OldProducer:
    """Wraps a producer as one from before max_version."""

    def __init__(self, inner):
        self.inner = inner

    def __dlpack_device__(self):
        return self.inner.__dlpack_device__()

    def __dlpack__(self, stream=None):
        return self.inner.__dlpack__(stream=stream)


def int32s(values):
    return (c_int32 * len(values))(*values)
