"""Makes the interpreter a good guest in a JVM, and a forked child a plain Python. Runs once in a process."""

import atexit
import faulthandler
import gc
import os
import signal
import sys
import threading  # First imported here, so that it learns which thread is the main one.

is_forked = False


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


# Signals. Python calls a handler that it did not install None, and cannot put such a one back.

_set_python_handler, _get_python_handler = signal.signal, signal.getsignal
_jvm_signals = {number for number in signal.valid_signals() if signal.getsignal(number) is None}
_displaced = {}  # The JVM's struct sigaction for each signal that Python has taken over.


def _get_handler(signalnum):
    """As signal.getsignal, where None is the JVM's handler."""
    return None if signalnum in _jvm_signals and signalnum not in _displaced else _get_python_handler(signalnum)


def _set_handler(signalnum, handler):
    """As signal.signal, where None is the JVM's handler."""
    if signalnum not in _jvm_signals:
        return _set_python_handler(signalnum, handler)
    import ctypes

    sigaction, previous = ctypes.CDLL(None).sigaction, _get_handler(signalnum)
    if handler is not None:
        action = ctypes.create_string_buffer(256)
        sigaction(int(signalnum), None, action)
        _set_python_handler(signalnum, handler)
        _displaced.setdefault(signalnum, action)
    elif previous is not None:
        _set_python_handler(signalnum, signal.SIG_IGN)
        sigaction(int(signalnum), _displaced.pop(signalnum), None)
    return previous


def _leave_faults_to_the_jvm(*args, **kwargs):
    """Does nothing: the JVM needs SIGSEGV for its null checks, and would die at the next one."""


# Forks. The child has a copy of the JVM's memory and none of its threads, so any call into Java could hang.

_forking = {}  # For each thread that is about to fork: its signal mask, and Hotbay's exports.
_DELETER_OFFSETS = (16, 56)  # In DLManagedTensorVersioned and DLManagedTensor.
_TP_DEALLOC_OFFSET = 48


def _before_fork():
    exports = _ask_java("exports")
    # The JVM's handlers would swallow a signal that came before the child has replaced them.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP, signal.SIGINT, signal.SIGTERM})
    _forking[threading.get_ident()] = mask, exports


def _after_fork_in_parent():
    signal.pthread_sigmask(signal.SIG_SETMASK, _forking.pop(threading.get_ident())[0])


def _after_fork_in_child():
    global is_forked
    is_forked = True
    mask, exports = _forking.pop(threading.get_ident())
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGPIPE: signal.SIG_IGN, signal.SIGXFSZ: signal.SIG_IGN}
    for number in _jvm_signals - _displaced.keys():
        _set_python_handler(number, usual.get(number, signal.SIG_DFL))
    _jvm_signals.clear()
    try:
        hotbay = sys.modules["hotbay"]
        hotbay._disconnect()
        _disarm_destructors(hotbay.Tensor, *(exports or (0, ())))
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _disarm_destructors(tensor_type, deleter, structs):
    import ctypes

    harmless = ctypes.cast(ctypes.CDLL(None).getpid, ctypes.c_void_p).value
    ctypes.c_void_p.from_address(id(tensor_type) + _TP_DEALLOC_OFFSET).value = harmless
    for struct in structs:
        for offset in _DELETER_OFFSETS:
            slot = ctypes.c_void_p.from_address(struct + offset)
            if slot.value == deleter:
                slot.value = harmless


def exit_child(status):
    """Ends a forked child that has come to the end of its Python code, and would return into Java."""
    try:
        run_shutdown_hooks()
        del sys.modules["__main__"]
        gc.collect()  # Closes the files that it left open.
        flush_streams()
    finally:
        os._exit(status)


# Exit.


def run_shutdown_hooks():
    """The first steps of finalisation, which take as long as they like: executors, other threads, then atexit."""
    atexit.unregister(_exiting)
    try:
        threading._shutdown()
    except BaseException:
        sys.excepthook(*sys.exc_info())
    atexit._run_exitfuncs()
    atexit.register(_exiting)


def flush_streams():
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (AttributeError, OSError, ValueError):
            pass  # The script has closed or replaced it.


def _exiting():
    _ask_java("exiting")


def _ask_java(function):
    hotbay = sys.modules["hotbay"]
    try:
        return hotbay._java(function)
    except hotbay.Error:
        return None  # The bundle has stopped.


faulthandler.disable()
faulthandler.enable = _leave_faults_to_the_jvm
signal.signal, signal.getsignal = _set_handler, _get_handler
sys.meta_path.insert(0, _TorchLibraries)
os.register_at_fork(before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child)
atexit.register(_exiting)  # The first to be registered is the last to run.
if hasattr(sys.stdout, "reconfigure"):
    sys.stdout.reconfigure(line_buffering=True)  # Java writes to the same descriptor.
