"""Runs with an emulated CUDA or ROCm device as the default one, beside stand-ins for PyTorch and CuPy."""

import runpy
import sys
import weakref
from pathlib import Path

import emulated_libraries
import hotbay
import numpy as np
import pytest
from conftest import eventually
from vendors import Vendor

RESOURCES = Path(__file__).resolve().parents[5] / "bundles/dev.hotbay.conformance/src/main/resources"
KIT = runpy.run_path(RESOURCES / "dev/hotbay/conformance/internal/peer_checks.py")


@pytest.fixture
def vendor():
    with Vendor(KIT["default_device"]()[0]).context() as vendor:
        misuses = vendor.misuses()
        yield vendor
        assert vendor.misuses() == misuses


@pytest.fixture(params=["torch", "cupy"])
def peer(request, vendor, monkeypatch):
    module = getattr(emulated_libraries, request.param)(vendor)
    monkeypatch.setitem(sys.modules, request.param, module)
    with module.library.resources:
        yield module


def full(peer, value):
    return peer.full((4,) if peer.__name__ == "torch" else 4, value)


@pytest.mark.parametrize(
    "check",
    ["tensors_cross_without_a_copy", "late_consumer_is_waited_for", "late_producer_is_waited_for", "capture_is_not_broken"],
)
def test_the_kits_checks_pass(peer, vendor, check):
    outcome = KIT["check"](peer.__name__, check)
    cannot_capture = (peer.__name__, vendor.is_cuda, check) == ("cupy", False, "capture_is_not_broken")
    assert set(outcome) == ({"absent"} if cannot_capture else {"route", "python"}), outcome


@pytest.mark.parametrize("peer", ["torch"], indirect=True)
@pytest.mark.parametrize("check", ["late_consumer_is_waited_for", "late_producer_is_waited_for"])
def test_the_kits_checks_fail_where_no_stream_is_named(peer, check, monkeypatch):
    class Unordered:
        def __init__(self, tensor):
            self.__dlpack_device__ = tensor.__dlpack_device__
            self.__dlpack__ = lambda **_: tensor.__dlpack__(stream=-1, max_version=(1, 0))

    consume, view = peer.from_dlpack, hotbay.from_dlpack
    monkeypatch.setattr(peer, "from_dlpack", lambda tensor: consume(Unordered(tensor)))
    monkeypatch.setattr(hotbay, "from_dlpack", lambda x: view(Unordered(x).__dlpack__() if isinstance(x, peer.Tensor) else x))
    assert "element 0: expected 2, found 1.0" in KIT["check"]("torch", check)["failure"]


def test_a_tensor_of_a_device_that_is_not_current_is_read_after_its_own_stream(peer, vendor):
    with vendor.context(1):
        theirs = full(peer, 1)
        peer.library.delay()
        theirs.fill(2)
    with hotbay.from_dlpack(theirs) as tensor:
        assert (tensor.__dlpack_device__()[1], vendor.current_device()) == (1, 0)
        assert np.from_dlpack(tensor, device="cpu").tolist() == [2] * 4


def test_an_import_neither_waits_nor_holds_up_the_default_stream(peer, vendor):
    theirs, stream = full(peer, 1), peer.cuda.Stream()
    vendor.synchronize(0)
    with peer.library.using(stream):
        resume = vendor.stall(stream.ptr)
        try:
            theirs.fill(2)
            tensor = hotbay.from_dlpack(theirs)
            assert vendor.is_busy(stream.ptr) and not vendor.is_busy(0)
        finally:
            resume()
    with tensor:
        assert np.from_dlpack(tensor, device="cpu").tolist() == [2] * 4


@pytest.mark.parametrize("peer", ["cupy"], indirect=True)
def test_a_consumers_stream_lives_as_long_as_its_array(peer):
    with KIT["full"](1) as tensor:
        with peer.cuda.Stream() as stream:
            view = peer.from_dlpack(tensor)
            peer.library.delay()
            view.fill(2)
        alive = weakref.ref(stream)
        del stream
        assert alive() is not None and set(KIT["read"](tensor)) == {2}
        del view
        assert eventually(lambda: alive() is None)
        assert set(KIT["read"](tensor)) == {2}
