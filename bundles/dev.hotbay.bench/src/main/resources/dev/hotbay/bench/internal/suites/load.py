"""Times a process's first load with each of the safetensors library's loaders. Arguments: the file, its checksum.

Importing PyTorch takes longer than a load, so it is done once, and each loader gets a forked child.
"""

import contextlib
import gc
import importlib
import importlib.util
import inspect
import mmap
import os
import sys
import time
import zlib


def touch_and_free(size: int) -> None:
    """As in LoadWork.java."""
    with mmap.mmap(-1, size, mmap.MAP_PRIVATE) as memory:
        with contextlib.suppress(OSError):
            memory.madvise(mmap.MADV_HUGEPAGE)
        for offset in range(0, size, mmap.PAGESIZE):
            memory[offset] = 1


def load(library: str, options: dict[str, str]) -> None:
    module = sys.modules[f"safetensors.{library}"]
    backend = options.get("backend", "mmap")
    touch_and_free(os.path.getsize(sys.argv[1]) * 3 // 2)
    start = time.perf_counter()
    tensors = module.load_file(sys.argv[1], **options)
    if library == "torch" and backend == "mmap":
        # So far these only map the file.
        tensors = {name: tensor.clone() for name, tensor in tensors.items()}
    seconds = time.perf_counter() - start
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy() if library == "torch" else tensors[name], checksum)
    if checksum != int(sys.argv[2]):
        sys.exit("Wrong result: the loaded bytes.")
    print("sample", f"{library}/{backend}", seconds * 1e6, flush=True)


def main() -> None:
    for library in filter(importlib.util.find_spec, ("numpy", "torch")):
        module = importlib.import_module(f"safetensors.{library}")
        has_backends = "backend" in inspect.signature(module.load_file).parameters
        # A collection in the child would copy every page that it shares with its parent.
        gc.freeze()
        for options in [{"backend": "mmap"}, {"backend": "pread"}] if has_backends else [{}]:
            child = os.fork()
            if child == 0:
                load(library, options)
                # OpenMP would remove its marker at an orderly exit, which a forked child cannot make.
                with contextlib.suppress(OSError):
                    os.unlink(f"/dev/shm/__KMP_REGISTERED_LIB_{os.getpid()}_{os.getuid()}")
                os._exit(0)
            if os.waitpid(child, 0)[1] != 0:
                sys.exit(1)


main()
