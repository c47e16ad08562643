"""Asks a producer for DLPack 1.x, and again without a version if it does not know the keyword.

The stable ABI passes keywords only in a dict, which costs more than a call through these functions.
"""


def request(producer):
    try:
        return producer.__dlpack__(max_version=(1, 3))
    except TypeError:
        return producer.__dlpack__()


def request_on(producer, stream):
    try:
        return producer.__dlpack__(stream=stream, max_version=(1, 3))
    except TypeError:
        return producer.__dlpack__(stream=stream)
