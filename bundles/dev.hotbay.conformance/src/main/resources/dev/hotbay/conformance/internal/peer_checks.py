"""Checks that Hotbay can live in one process with PyTorch or CuPy. Each passes by returning.

As a script, it loads one of them and Hotbay's vendor libraries in a given order: peer_checks.py LIBRARY first|last.
"""

import array
import contextlib
import ctypes
import gc
import importlib.util
import os
import re
import runpy
import sys
import tempfile
import time

import hotbay

COUNT = 4096
CPU, CUDA, ROCM = 1, 2, 10
VENDOR_LIBRARY = re.compile(r"/(lib(?:cuda|amdhip64|nccl|rccl|cufile|hipfile))(?:-\w+)?\.so[.\d]*$")


class Absent(Exception):
    """Why a check cannot be made here."""


class Torch:
    def __init__(self, device_type, ordinal):
        spec = importlib.util.find_spec("torch")
        if spec is None or spec.origin is None:
            raise Absent("Python has no PyTorch.")
        self.is_gpu, self.can_capture = device_type != CPU, True
        if self.is_gpu and "torch" not in sys.modules:  # Importing it takes seconds, and this file says enough.
            _require_build(runpy.run_path(os.path.join(os.path.dirname(spec.origin), "version.py")), device_type)
        import torch

        if self.is_gpu:
            _require_build(vars(torch.version), device_type)
            if not torch.cuda.is_available():
                raise Absent("Python has PyTorch, which finds no GPU.")
        self.torch, self.device = torch, f"cuda:{ordinal}" if self.is_gpu else "cpu"
        self.name = f"PyTorch {torch.__version__} on {self.device}"

    def current(self):
        return self.torch.cuda.device(self.device) if self.is_gpu else contextlib.nullcontext()

    def view(self, tensor):
        return self.torch.from_dlpack(tensor)

    def full(self, value):
        return self.torch.full((COUNT,), value, dtype=self.torch.float32, device=self.device)

    def fill(self, x, value):
        x.fill_(value)

    def address(self, x):
        return x.data_ptr()

    def upload(self, pinned):
        view = self.view(pinned)
        expect(view.data_ptr() == pinned.data_ptr, "PyTorch got a copy of a pinned tensor.")
        expect(not self.is_gpu or view.is_pinned(), "PyTorch does not see that Hotbay's pinned memory is pinned.")
        return view.to(self.device, non_blocking=True)

    def side_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def delay(self):
        self.torch.cuda._sleep(600_000_000)

    def is_busy(self):
        return not self.torch.cuda.current_stream().query()

    def synchronize(self):
        self.torch.cuda.synchronize()

    def capture(self, body):
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph, stream=self.torch.cuda.Stream()):
            body()
        return graph.replay


def _require_build(version, device_type):
    if version.get("cuda" if device_type == CUDA else "hip") is None:
        raise Absent("Python has no PyTorch that was built for this vendor.")


class CuPy:
    is_gpu = True

    def __init__(self, device_type, ordinal):
        if device_type == CPU:
            raise Absent("Python has no CuPy for the host.")
        if importlib.util.find_spec("cupy") is None:
            raise Absent("Python has no CuPy.")
        import cupy

        if bool(cupy.cuda.runtime.is_hip) != (device_type == ROCM) or not cupy.cuda.is_available():
            raise Absent("Python has no CuPy that works with this vendor.")
        self.cupy, self.ordinal, self.can_capture = cupy, ordinal, device_type == CUDA
        self.name = f"CuPy {cupy.__version__} on GPU {ordinal}"

    def current(self):
        return self.cupy.cuda.Device(self.ordinal)

    def view(self, tensor):
        return self.cupy.from_dlpack(tensor)

    def full(self, value):
        return self.cupy.full(COUNT, value, "float32")

    def fill(self, x, value):
        x.fill(value)

    def address(self, x):
        return x.data.ptr

    def upload(self, pinned):
        import numpy

        # CuPy's DLPack takes no host memory.
        kind = self.cupy.cuda.runtime.pointerGetAttributes(pinned.data_ptr).type
        expect(kind == self.cupy.cuda.runtime.memoryTypeHost, "CuPy does not see that Hotbay's pinned memory is pinned.")
        return self.cupy.asarray(numpy.asarray(pinned))

    def side_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def delay(self):
        source = """extern "C" __global__ void spin() {
            for (long long start = clock64(); clock64() - start < 600000000LL;) {}
        }"""
        self.cupy.RawKernel(source, "spin")((1,), (1,), ())

    def is_busy(self):
        return not self.cupy.cuda.get_current_stream().done

    def synchronize(self):
        self.current().synchronize()

    def capture(self, body):
        with self.side_stream() as stream:
            stream.begin_capture(self.cupy.cuda.runtime.streamCaptureModeGlobal)
            try:
                body()
            finally:
                graph = stream.end_capture()
        return graph.launch


LIBRARIES = {"torch": Torch, "cupy": CuPy}


def expect(condition, otherwise):
    if not condition:
        raise AssertionError(otherwise)


def expect_all(what, expected, values):
    for index, value in enumerate(values):
        expect(value == expected, f"{what}, element {index}: expected {expected}, found {value}.")


def default_device():
    with hotbay.empty(1, "uint8") as tensor:
        return tensor.__dlpack_device__()


def copy_to(device, tensor):
    return hotbay.from_dlpack(tensor.__dlpack__(dl_device=device, copy=True, max_version=(1, 0)))


def write(host_tensor, value):
    ctypes.memmove(host_tensor.data_ptr, array.array("f", [value] * COUNT).tobytes(), 4 * COUNT)


def full(value):
    """A tensor of Hotbay's, written by Hotbay."""
    with hotbay.empty(COUNT, "float32", "host:0") as host:
        write(host, value)
        return copy_to(default_device(), host)


def read(tensor):
    """The values as Hotbay reads them."""
    with copy_to((CPU, 0), tensor) as host:
        return array.array("f", ctypes.string_at(host.data_ptr, 4 * COUNT))


def fill_late(library, x, value):
    library.delay()
    library.fill(x, value)
    expect(library.is_busy(), "The library's work ended too soon to show anything.")


def on_each_stream(library):
    if not library.is_gpu:
        raise Absent("Python has no library that queues work on the host.")
    library.delay()  # Loading a kernel can wait for the device.
    library.fill(library.full(0), 1)
    library.synchronize()
    return contextlib.nullcontext(), library.side_stream()


def tensors_cross_without_a_copy(library):
    with full(1) as tensor:
        view = library.view(tensor)
        expect(library.address(view) == tensor.data_ptr, "The library got a copy of Hotbay's tensor.")
        expect_all("What the library reads", 1, view.tolist())
    theirs = library.full(2)
    with hotbay.from_dlpack(theirs) as tensor:
        expect(library.address(theirs) == tensor.data_ptr, "Hotbay got a copy of the library's tensor.")
        expect_all("What Hotbay reads", 2, read(tensor))


def takes_pinned_tensors(library, pinned):
    write(pinned, 3)
    expect_all("What the library uploaded", 3, library.upload(pinned).tolist())


def late_consumer_is_waited_for(library):
    for stream in on_each_stream(library):
        with stream, full(1) as tensor:
            view = library.view(tensor)
            fill_late(library, view, 2)
            expect_all("A read after the library's kernel", 2, read(tensor))

            fill_late(library, view, 3)
            del view
            tensor.close()
            with full(4) as successor:
                library.synchronize()
                expect_all("A tensor allocated while the kernel on a closed one was pending", 4, read(successor))


def late_producer_is_waited_for(library):
    for stream in on_each_stream(library):
        with stream:
            theirs = library.full(1)
            fill_late(library, theirs, 2)
            with hotbay.from_dlpack(theirs) as tensor:
                expect_all("A read of a tensor that the library was still writing", 2, read(tensor))


def capture_is_not_broken(library):
    if not library.is_gpu or not library.can_capture:
        raise Absent("Python has no library that captures graphs on this device.")
    with full(1) as tensor:
        view, theirs, released = library.view(tensor), library.full(0), [library.view(full(0))]
        library.fill(theirs, 1)
        library.synchronize()

        def body():
            library.fill(view, 2)
            released.clear()
            with hotbay.empty(64 << 20, "uint8"), full(5) as other:
                expect_all("A copy during the capture", 5, read(other))
            try:
                hotbay.from_dlpack(theirs).close()
            except BufferError:
                time.sleep(0.2)  # Time for Hotbay's own threads to do harm.
            else:
                raise AssertionError("A tensor was imported from a stream that was being captured.")

        replay = library.capture(body)
        expect_all("The tensor before the replay", 1, read(tensor))
        replay()
        expect_all("The tensor after the replay", 2, read(tensor))


def check(library_name, check_name, *arguments):
    """Gives the outcome, and the library that it went by. Tensors must not outlive it, not even in a traceback."""
    library = None
    try:
        device_type, ordinal = default_device()
        if device_type not in (CPU, CUDA, ROCM):
            raise Absent("Python has no library that the kit knows for this kind of device.")
        library = LIBRARIES[library_name](device_type, ordinal)
        with library.current():
            if check_name:
                globals()[check_name](library, *arguments)
        return {"route": library.name, "python": sys.executable}
    except Absent as reason:
        return {"absent": str(reason)}
    except AssertionError as failure:
        return {"route": library.name if library else "", "failure": str(failure)}
    finally:
        for tensor in arguments:
            tensor.close()
        gc.collect()


def use_vendor_libraries():
    """Makes Hotbay load what it loads late: the libraries for files and collectives."""
    with full(1) as tensor, tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "tensor.safetensors")
        hotbay.save({"x": tensor}, path)
        with hotbay.load(path)["x"] as loaded:
            if hotbay.world().size == 1:
                hotbay.world().all_reduce(loaded)
            expect_all("A tensor that was saved and loaded", 1, read(loaded))


def expect_one_copy_of_each_library():
    with open("/proc/self/maps") as maps:
        paths = {line.split(None, 5)[-1].strip() for line in maps}
    copies = {}
    for path in sorted(paths):
        if match := VENDOR_LIBRARY.search(path):
            other = copies.setdefault(match[1], path)
            expect(other == path, f"Both {other} and {path} are loaded. Point Hotbay's library setting at the wheel's.")


def main(library_name, order):
    if order == "last":
        use_vendor_libraries()
    else:
        importlib.import_module(library_name)
    for _ in range(2):
        outcome = check(library_name, "tensors_cross_without_a_copy")
        expect("python" in outcome, outcome.get("failure") or outcome.get("absent"))
        use_vendor_libraries()
    expect_one_copy_of_each_library()


if __name__ == "__main__":
    main(*sys.argv[1:])
