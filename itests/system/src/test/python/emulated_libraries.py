"""Stand-ins for GPU PyTorch and CuPy on an emulator, with the rules that their sources have for devices and streams.

Arrays are vectors of float32, and their one kernel is a fill.
"""

import contextlib
import ctypes
import importlib.machinery
import struct
import threading
import types
import weakref

from peers import Producer, consume


class Library:
    """What the two share: a current stream for each device, and arrays."""

    def __init__(self, vendor):
        self.vendor, self.streams, self.resources = vendor, {}, contextlib.ExitStack()
        self.default = types.SimpleNamespace(ptr=0)

    def stream(self):
        return self.streams.get(self.vendor.current_device(), self.default)

    @contextlib.contextmanager
    def using(self, stream):
        ordinal, previous = self.vendor.current_device(), self.stream()
        self.streams[ordinal] = stream
        try:
            yield stream
        finally:
            self.streams[ordinal] = previous

    def delay(self, *_):
        threading.Timer(0.2, self.vendor.stall(self.stream().ptr)).start()

    def synchronize(self):
        self.vendor.call("cuCtxSynchronize", "hipDeviceSynchronize")

    def full(self, kind, count, value):
        if self.vendor.is_cuda:  # The CUDA runtime never lets go of a context that it has used.
            self.vendor.call("cuDevicePrimaryCtxRetain", None, ctypes.byref(ctypes.c_void_p()), self.vendor.current_device())
        array = kind(self, self.resources.enter_context(self.vendor.memory(4 * count)), count, self.vendor.current_device())
        array.fill(value)
        return array

    def consume(self, kind, producer):
        device_type, ordinal = producer.__dlpack_device__()
        assert device_type == self.vendor.device_type
        with self.vendor.context(ordinal):
            stream = self.stream().ptr or int(self.vendor.is_cuda)
            managed = consume(producer.__dlpack__(stream=stream, max_version=(1, 0)))
        array = kind(self, managed.tensor.data, managed.tensor.shape[0], ordinal)
        weakref.finalize(array, managed.deleter, ctypes.addressof(managed))
        return array

    def module(self, name, **members):
        module = types.ModuleType(name)
        vars(module).update(members, __version__="emulated", library=self)
        module.__spec__ = importlib.machinery.ModuleSpec(name, None, origin=__file__)
        return module


class Array:
    def __init__(self, library, pointer, count, ordinal):
        self.library, self.vendor, self.pointer, self.count, self.ordinal = library, library.vendor, pointer, count, ordinal

    def fill(self, value):
        word = struct.unpack("i", struct.pack("f", value))[0]
        self.vendor.fill(self.pointer, word, self.count, self.library.stream().ptr)

    def tolist(self):
        return self.vendor.read(self.pointer, self.count, self.library.stream().ptr)

    def __dlpack_device__(self):
        return self.vendor.device_type, self.ordinal

    def __dlpack__(self, *, stream=None, max_version=None):
        current = self.library.stream().ptr  # Of the current device, which need not be this array's.
        if stream != -1:
            self.vendor.order(stream or 0, current)
        producer = Producer(self.pointer, [self.count], dtype=(2, 32), device=self.__dlpack_device__())
        self.library.resources.callback(lambda: producer)  # Keeps the struct.
        return producer.__dlpack__()


def torch(vendor):
    library = Library(vendor)

    class Tensor(Array):
        fill_ = Array.fill
        device = property(lambda self: f"cuda:{self.ordinal}")

        def data_ptr(self):
            return self.pointer

        def __dlpack__(self, **request):
            if selected[-1] != self.ordinal:
                raise BufferError("Can't export tensors on a different CUDA device index.")
            return super().__dlpack__(**request)

    selected = [0]  # PyTorch can remember a device that the driver does not have as current.

    @contextlib.contextmanager
    def device(name):
        selected.append(int(name.removeprefix("cuda:")))
        try:
            with vendor.context(selected[-1]):
                yield
        finally:
            selected.pop()

    def current_stream():
        handle = library.stream().ptr
        return types.SimpleNamespace(cuda_stream=handle, query=lambda: not vendor.is_busy(handle))

    @contextlib.contextmanager
    def graph(target, stream):
        library.synchronize()
        with library.using(stream):
            vendor.begin_capture(stream.ptr)
            try:
                yield
            finally:
                replay = vendor.end_capture(stream.ptr)
        target.replay = lambda: replay(library.stream().ptr)

    cuda = types.SimpleNamespace(
        is_available=lambda: True,
        device=device,
        Stream=lambda: types.SimpleNamespace(ptr=library.resources.enter_context(vendor.stream())),
        stream=library.using,
        current_stream=current_stream,
        is_current_stream_capturing=lambda: vendor.is_capturing(library.stream().ptr),
        synchronize=library.synchronize,
        _sleep=library.delay,
        CUDAGraph=types.SimpleNamespace,
        graph=graph,
    )
    return library.module(
        "torch",
        Tensor=Tensor,
        cuda=cuda,
        float32="float32",
        version=types.SimpleNamespace(**{"cuda" if vendor.is_cuda else "hip": "emulated"}),
        full=lambda shape, value, dtype=None, device=None: library.full(Tensor, shape[0], value),
        from_dlpack=lambda producer: library.consume(Tensor, producer),
    )


def cupy(vendor):
    library = Library(vendor)

    class Device:
        def __init__(self, ordinal):
            self.context, self.synchronize = vendor.context(ordinal), library.synchronize

        def __enter__(self):
            return self.context.__enter__()

        def __exit__(self, *error):
            return self.context.__exit__(*error)

    class ndarray(Array):
        device = property(lambda self: Device(self.ordinal))
        data = property(lambda self: types.SimpleNamespace(ptr=self.pointer))

    def destroy(handle):
        with vendor.context():
            handle.close()

    class Stream:
        """Its handle is destroyed with it."""

        done = property(lambda self: not vendor.is_busy(self.ptr))

        def __init__(self, non_blocking=False, null=False):
            self.ptr, self.entered = 0, []
            if not null:
                handle = contextlib.ExitStack()
                self.ptr = handle.enter_context(vendor.stream())
                weakref.finalize(self, destroy, handle)

        def __enter__(self):
            self.entered.append(library.using(self))
            return self.entered[-1].__enter__()

        def __exit__(self, *error):
            return self.entered.pop().__exit__(*error)

        def is_capturing(self):
            return vendor.is_capturing(self.ptr)

        def begin_capture(self, mode):
            vendor.begin_capture(self.ptr)

        def end_capture(self):
            replay = vendor.end_capture(self.ptr)
            return types.SimpleNamespace(launch=lambda: replay(library.stream().ptr))

    library.default = Stream(null=True)
    cuda = types.SimpleNamespace(
        is_available=lambda: True,
        Device=Device,
        Stream=Stream,
        get_current_stream=library.stream,
        runtime=types.SimpleNamespace(is_hip=not vendor.is_cuda, streamCaptureModeGlobal=0),
    )
    return library.module(
        "cupy",
        ndarray=ndarray,
        cuda=cuda,
        RawKernel=lambda source, name: library.delay,
        full=lambda count, value, dtype=None: library.full(ndarray, count, value),
        from_dlpack=lambda producer: library.consume(ndarray, producer),
    )
