"""Saves a checkpoint at each stage of Python's shutdown, into the working folder."""

import atexit
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import hotbay


def save(stage):
    hotbay.save({"x": hotbay.empty(1, "uint8")}, stage + ".safetensors")
    print(stage)


def after(event, stage):
    event()
    save(stage)


class Destructor:
    def __del__(self):
        save("destructor")


kept = Destructor()
atexit.register(lambda: save("atexit" if sys.modules["__main__"].kept is kept else "without its module"))
threading.Thread(target=after, args=(threading.main_thread().join, "thread")).start()
ending = threading.Event()
executor = ThreadPoolExecutor(1)
executor.submit(ending.wait)
executor.submit(save, "executor")
threading._register_atexit(ending.set)
sys.exit(3)
