"""What Java asks of the interpreter, and what makes the interpreter a good guest in a JVM."""

import atexit
import faulthandler
import gc
import importlib
import importlib.util
import os
import sys
import threading  # First imported here, so that it learns which thread is the main one.
import traceback
import types


class _TorchLibraries:
    """conda's PyTorch finds its libraries by the RPATH of the python executable, which java lacks."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        if name == "torch":
            for prefix in (sys.prefix, sys.base_prefix):
                library = os.path.join(prefix, "lib", "libtorch_global_deps.so")
                if os.path.exists(library):
                    import ctypes

                    ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
                    break


def _leave_faults_to_the_jvm(*args, **kwargs):
    """Does nothing: the JVM needs SIGSEGV for its null checks, and would die at the next one."""


def _exiting():
    hotbay = sys.modules["hotbay"]
    try:
        hotbay._java("exiting")
    except hotbay.Error:
        pass  # The bundle has stopped, so no thread is inside it.


def settle_in():
    """Runs once in the life of the interpreter."""
    faulthandler.disable()
    faulthandler.enable = _leave_faults_to_the_jvm
    sys.meta_path.insert(0, _TorchLibraries)
    atexit.register(_exiting)  # The first to be registered is the last to run.
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(line_buffering=True)  # Java writes to the same descriptor.


def is_called_by_torch():
    caller = sys._getframe().f_back
    return caller is not None and caller.f_globals.get("__name__") == "torch.utils.dlpack"


def can_import(name):
    try:
        return name in sys.modules or importlib.util.find_spec(name) is not None
    except (ImportError, ValueError):
        return False


def define(name, source):
    import linecache

    file = f"<module {name}>.py"
    linecache.cache[file] = (len(source), None, source.splitlines(True), file)
    module, earlier = types.ModuleType(name), sys.modules.get(name)
    sys.modules[name] = module
    try:
        exec(compile(source.removeprefix("\ufeff"), file, "exec"), module.__dict__)
    except BaseException:
        if earlier is None:
            sys.modules.pop(name, None)
        else:
            sys.modules[name] = earlier
        raise


def call(name, arguments):
    import pkgutil

    return pkgutil.resolve_name(name)(*arguments)


def explain(kind, error, frames):
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    text = "".join(traceback.format_exception(kind, error, frames)).rstrip()
    return kind.__name__, text.encode(errors="backslashreplace").decode()


def run(path, arguments):
    saved = sys.modules["__main__"], sys.argv, sys.path[:]
    earlier_threads = set(threading.enumerate())
    sys.modules["__main__"] = types.ModuleType("__main__")
    sys.argv = [path, *arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    try:
        status = _run_main(path)
        while threads := [t for t in threading.enumerate() if t not in earlier_threads and _keeps_script_alive(t)]:
            threads[0].join(0.1)
        return status
    finally:
        sys.modules["__main__"], sys.argv, sys.path[:] = saved
        gc.collect()  # A module's globals are a cycle, and may hold tensors.
        for stream in (sys.stdout, sys.stderr):
            try:
                stream.flush()
            except (AttributeError, OSError, ValueError):
                pass  # The script has closed or replaced it.


def _run_main(path):
    namespace = vars(sys.modules["__main__"])
    namespace["__file__"] = path
    try:
        with open(path, "rb") as file:
            source = file.read()
        exec(compile(source, path, "exec"), namespace)
        return 0
    except SystemExit as request:
        if request.code is None or isinstance(request.code, int):
            return (request.code or 0) & 0xFF
        print(request.code, file=sys.stderr)
        return 1
    except BaseException as error:
        error.__traceback__ = error.__traceback__.tb_next
        sys.excepthook(type(error), error, error.__traceback__)
        return 130 if isinstance(error, KeyboardInterrupt) else 1


def _keeps_script_alive(thread):
    # An executor's idle workers end only when the interpreter does.
    code = getattr(thread, "_target", None) or type(thread)
    return not thread.daemon and not str(getattr(code, "__module__", "")).startswith("concurrent.futures")
