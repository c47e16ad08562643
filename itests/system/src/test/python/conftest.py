import gc
import time

import hotbay
import pytest


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        gc.collect()
        time.sleep(0.01)
    return condition()


@pytest.fixture(autouse=True)
def leaves_nothing_behind(request):
    before, failures = hotbay.stats(), request.session.testsfailed
    yield
    if request.session.testsfailed == failures:  # A failure's traceback holds its tensors.
        assert eventually(lambda: hotbay.stats() == before), f"{before} became {hotbay.stats()}"
