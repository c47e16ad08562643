"""What Java asks of the interpreter. It runs again for each revision of the bundle, in the same module."""

import builtins
import gc
import importlib.machinery
import importlib.util
import os
import sys
import threading
import traceback
import types

import _hotbay_guest as guest

_module_folder = globals().get("_module_folder")


def set_module_folder(folder):
    global _module_folder
    sys.path[:] = [entry for entry in sys.path if entry != _module_folder] + [folder]
    _module_folder = folder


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
    finally:
        _end_if_forked()


def call(name, arguments):
    import pkgutil

    try:
        return pkgutil.resolve_name(name)(*arguments)
    finally:
        _end_if_forked()


def _end_if_forked():
    if guest.is_forked:
        error = sys.exc_info()[1]
        guest.exit_child(0 if error is None else _report(error))


def explain(kind, error, frames):
    while frames and frames.tb_frame.f_globals is globals():
        frames = frames.tb_next
    text = "".join(traceback.format_exception(kind, error, frames)).rstrip()
    return kind.__name__, text.encode(errors="backslashreplace").decode()


def run(path, arguments):
    """Runs a script, and leaves the interpreter fit for the next."""
    saved = sys.modules["__main__"], sys.argv, sys.path[:]
    earlier_threads, earlier_tasks = set(threading.enumerate()), _unfinished_tasks()
    try:
        status = _run_main(path, arguments)
        # Short waits, so that Java's interrupt gets through.
        while True:
            if threads := [t for t in threading.enumerate() if t not in earlier_threads and _keeps_script_alive(t)]:
                threads[0].join(0.1)
            elif tasks := _unfinished_tasks() - earlier_tasks:
                while any(not task.done() for task in tasks):
                    sys.modules["concurrent.futures"].wait(tasks, 0.1)
            else:
                return status
    finally:
        sys.modules["__main__"], sys.argv, sys.path[:] = saved
        gc.collect()  # A module's globals are a cycle, and may hold tensors.
        guest.flush_streams()


def run_program(path, arguments):
    """Runs a script that stays __main__, up to the point where the interpreter is torn down."""
    status = _run_main(path, arguments)
    guest.run_shutdown_hooks()
    guest.flush_streams()
    return status


def _run_main(path, arguments):
    sys.argv = [path, *arguments]
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    status = _execute(path)
    if guest.is_forked:
        guest.exit_child(status)
    return status


def _execute(path):
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__, main.__cached__, main.__builtins__ = path, None, builtins
    main.__loader__ = importlib.machinery.SourceFileLoader("__main__", path)
    try:
        with open(path, "rb") as file:
            source = file.read()
        exec(compile(source, path, "exec"), vars(main))
        return 0
    except BaseException as error:
        error.__traceback__ = error.__traceback__.tb_next
        return _report(error)


def _report(error):
    """Prints an uncaught exception as python does, and gives its exit status."""
    if not isinstance(error, SystemExit):
        sys.excepthook(type(error), error, error.__traceback__)
        return 130 if isinstance(error, KeyboardInterrupt) else 1
    if error.code is None or isinstance(error.code, int):
        return (error.code or 0) & 0xFF
    print(error.code, file=sys.stderr)
    return 1


def _keeps_script_alive(thread):
    # An executor's idle workers end only when the interpreter does.
    code = getattr(thread, "_target", None) or type(thread)
    return not thread.daemon and not str(getattr(code, "__module__", "")).startswith("concurrent.futures")


def _unfinished_tasks():
    """The futures of what executors have accepted. They keep no public list, but wrap each task in a _WorkItem."""
    modules = (sys.modules.get("concurrent.futures." + name) for name in ("thread", "process"))
    kinds = tuple(module._WorkItem for module in modules if hasattr(module, "_WorkItem"))
    items = [item for item in gc.get_referrers(*kinds) if type(item) in kinds] if kinds else []
    return {item.future for item in items if hasattr(item, "future") and not item.future.done()}
