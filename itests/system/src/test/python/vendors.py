"""Another library in the process, which drives the emulated CUDA or HIP runtime by itself."""

import contextlib
import ctypes
import os
import threading
from ctypes import byref, c_float, c_size_t, c_void_p
from pathlib import Path

from peers import CUDA, ROCM, struct_in

libc = ctypes.CDLL(None)
libc.calloc.restype = c_void_p

EMULATORS = Path(__file__).resolve().parents[4] / "emulators/target/lib"
NINE = 0x41100000  # 9.0 as a float32
NOT_READY = 600


class Vendor:
    def __init__(self, device_type):
        self.device_type, self.is_cuda = device_type, device_type == CUDA
        name = {CUDA: "libcuda.so.1", ROCM: "libamdhip64.so"}[device_type]
        self.library = ctypes.CDLL(str(EMULATORS / name), os.RTLD_NOLOAD)

    def call(self, cuda, hip, *arguments):
        status = getattr(self.library, cuda if self.is_cuda else hip)(*arguments)
        assert status == 0, f"{cuda if self.is_cuda else hip} returned {status}"

    @contextlib.contextmanager
    def context(self, ordinal=0):
        if not self.is_cuda:
            previous = self.current_device()
            self.call(None, "hipSetDevice", ordinal)
            try:
                yield self
            finally:
                self.call(None, "hipSetDevice", previous)
            return
        context = c_void_p()
        self.call("cuDevicePrimaryCtxRetain", None, byref(context), ordinal)
        self.call("cuCtxPushCurrent_v2", None, context)
        try:
            yield self
        finally:
            self.call("cuCtxPopCurrent_v2", None, byref(context))
            self.call("cuDevicePrimaryCtxRelease_v2", None, ordinal)

    def current_device(self):
        ordinal = ctypes.c_int()
        self.call("cuCtxGetDevice", "hipGetDevice", byref(ordinal))
        return ordinal.value

    def calls(self, cuda, hip):
        """How often anyone has called a function."""
        return self.library.emu_calls((cuda if self.is_cuda else hip).encode(), (ctypes.c_uint64 * 32)())

    def misuses(self):
        return self.library.emu_misuses(ctypes.create_string_buffer(4096))

    def begin_capture(self, stream):
        global_mode = 0
        self.call("cuStreamBeginCapture_v2", "hipStreamBeginCapture", c_void_p(stream), global_mode)

    def is_capturing(self, stream):
        status = ctypes.c_int()
        self.call("cuStreamIsCapturing", "hipStreamIsCapturing", c_void_p(stream), byref(status))
        return status.value != 0

    def end_capture(self, stream):
        """Gives a function that replays the graph on a stream, once."""
        graph, executable = c_void_p(), c_void_p()
        self.call("cuStreamEndCapture", "hipStreamEndCapture", c_void_p(stream), byref(graph))
        instantiate = "cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags"
        self.call(*instantiate, byref(executable), graph, ctypes.c_ulonglong(0))
        self.call("cuGraphDestroy", "hipGraphDestroy", graph)

        def replay(on):
            self.call("cuGraphLaunch", "hipGraphLaunch", executable, c_void_p(on))
            self.call("cuGraphExecDestroy", "hipGraphExecDestroy", executable)

        return replay

    @contextlib.contextmanager
    def stream(self):
        stream, non_blocking = c_void_p(), 1
        self.call("cuStreamCreate", "hipStreamCreateWithFlags", byref(stream), non_blocking)
        try:
            yield stream.value
        finally:
            self.call("cuStreamDestroy_v2", "hipStreamDestroy", stream)

    @contextlib.contextmanager
    def memory(self, size):
        pointer = c_void_p()
        self.call("cuMemAlloc_v2", "hipMalloc", byref(pointer), c_size_t(size))
        try:
            self.fill(pointer.value, 0, size // 4, 0)
            self.synchronize(0)
            yield pointer.value
        finally:
            self.call("cuMemFree_v2", "hipFree", pointer)

    def stall(self, stream):
        """Holds a stream up until the function returned is called."""
        semaphore = c_void_p(libc.calloc(1, 64))  # Never freed, as the stream may still be inside sem_wait.
        libc.sem_init(semaphore, 0, 0)
        self.call("cuLaunchHostFunc", "hipLaunchHostFunc", c_void_p(stream), libc.sem_wait, semaphore)
        return lambda: libc.sem_post(semaphore)

    def fill(self, pointer, word, count, stream):
        self.call("cuMemsetD32Async", "hipMemsetD32Async", c_void_p(pointer), word, c_size_t(count), c_void_p(stream))

    def fill_slowly(self, pointer, count, stream):
        threading.Timer(0.2, self.stall(stream)).start()
        self.fill(pointer, NINE, count, stream)

    def order(self, later, earlier):
        event = c_void_p()
        self.call("cuEventCreate", "hipEventCreateWithFlags", byref(event), 2)
        self.call("cuEventRecord", "hipEventRecord", event, c_void_p(earlier))
        self.call("cuStreamWaitEvent", "hipStreamWaitEvent", c_void_p(later), event, 0)
        self.call("cuEventDestroy_v2", "hipEventDestroy", event)

    def is_busy(self, stream):
        query = self.library.cuStreamQuery if self.is_cuda else self.library.hipStreamQuery
        return query(c_void_p(stream)) == NOT_READY

    def synchronize(self, stream):
        self.call("cuStreamSynchronize", "hipStreamSynchronize", c_void_p(stream))

    def read(self, pointer, count, stream):
        floats = (c_float * count)()
        direction = () if self.is_cuda else (2,)
        copy = (floats, c_void_p(pointer), c_size_t(4 * count), *direction)
        self.call("cuMemcpyDtoHAsync_v2", "hipMemcpyAsync", *copy, c_void_p(stream))
        self.synchronize(stream)
        return list(floats)


# Java stalls one of Hotbay's streams, queues a fill behind that, and has the tensor consumed here.

_resume = None


def stall_for_java(device_type, stream):
    global _resume
    with Vendor(device_type).context() as vendor:
        _resume = vendor.stall(stream)


def consume_for_java(tensor, request):
    """Returns who waited for the stalled fill, and the first value that the consumer saw."""
    with Vendor(tensor.__dlpack_device__()[0]).context() as vendor, vendor.stream() as own:
        stream = own if request == "own" else request
        reader = stream if isinstance(stream, int) and stream >= 0 else 0 if stream is None else own
        resumed = threading.Event()
        host_waits = request in (2, "interface")
        timer = threading.Timer(0.2 if host_waits else 20, lambda: (resumed.set(), _resume()))
        timer.start()
        if request == "interface":
            pointer = tensor.__cuda_array_interface__["data"][0]
        else:
            capsule = tensor.__dlpack__(stream=stream)
            pointer = struct_in(capsule).tensor.data
        waiter = "host" if resumed.is_set() else "stream" if vendor.is_busy(reader) else "nobody"
        early = vendor.read(pointer, 1, reader) if waiter == "nobody" else None
        timer.cancel()
        _resume()
        return waiter, (early or vendor.read(pointer, 1, reader))[0]
