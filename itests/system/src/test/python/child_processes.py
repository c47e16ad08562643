"""Starts children in each of Python's ways, with Hotbay imported at the top."""

import multiprocessing
import os
import signal
import sys
import time
import warnings

import hotbay
import numpy as np
from hotbay import Tensor, from_dlpack


def square(x: Tensor):
    return x * x


def use_hotbay():
    from_dlpack(np.ones(1))


if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)  # Of fork in a process with threads.
    for method in ("spawn", "forkserver", "fork"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            try:
                pool.apply(use_hotbay)
            except hotbay.Error as error:
                print(method, pool.map(square, [2, 3]), "child" in str(error))

    sleeper = multiprocessing.get_context("fork").Process(target=time.sleep, args=(60,))
    sleeper.start()
    sleeper.terminate()
    sleeper.join()
    print("terminated", sleeper.exitcode)

    originals = [np.ones(1), np.ones(1)]
    inherited = [from_dlpack(originals[0]), np.from_dlpack(from_dlpack(originals[1]))]
    held = [sys.getrefcount(array) for array in originals]
    if child := os.fork():
        print("forked", os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    else:
        value = inherited[1][0]
        inherited.clear()
        # Java would have let go of the originals, had a destructor reached it.
        print("child", value, held == [sys.getrefcount(array) for array in originals])
        sys.exit(5)

    previous = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, previous)
    print("restored", signal.getsignal(signal.SIGTERM) is previous)
