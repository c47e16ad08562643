"""The Python end of ShareCommandTest: writes a model, attaches it once that is shared, and outlives the holder."""

import json
import os
import socket
import struct
import sys
import threading

import hotbay_attach
import numpy

tensors = {
    "z": ("F32", numpy.arange(6, dtype="f4").reshape(2, 3)),
    "empty": ("I64", numpy.zeros((0, 4), "i8")),
    "größe": ("BF16", numpy.arange(300, dtype="u2")),
    "scalar": ("F64", numpy.array(2.5)),
    "flags": ("BOOL", numpy.array([True, False, True])),
    "last": ("F16", numpy.zeros(0, "f2")),
}
header, data = {"__metadata__": {"version": "7"}}, b""
for name, (dtype, array) in tensors.items():
    header[name] = {"dtype": dtype, "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
    data += array.tobytes()
text = json.dumps(header).encode()
with open(sys.argv[1], "wb") as file:
    file.write(struct.pack("<Q", len(text)) + text + data)


def fails(name, words, **options):
    try:
        hotbay_attach.attach(name, **options)
    except (hotbay_attach.AttachError, ValueError) as error:
        assert words in str(error), error
    else:
        raise AssertionError(f"{name} was attached")


def fails_beside(message, descriptors, words):
    """Has a peer send a message, or with None stay silent."""
    path = os.path.join(os.environ["HOTBAY_SOCKET_DIR"], f"hotbay-share-{os.geteuid()}", "odd@1")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(path)
        server.listen()

        def talk():
            try:
                while message is not None:
                    with server.accept()[0] as client:
                        socket.send_fds(client, [message], descriptors)
            except OSError:
                pass

        thread = threading.Thread(target=talk)
        thread.start()
        fails("odd", words, timeout=0.05 if message is None else 30)
        server.shutdown(socket.SHUT_RDWR)
        thread.join()
    os.unlink(path)


fails("m", "No process of this user")
print("written", flush=True)
input()
os.chmod(os.path.join(os.environ["HOTBAY_SOCKET_DIR"], f"hotbay-share-{os.geteuid()}"), 0o2700)  # as under an fsGroup
weights = hotbay_attach.attach("m")
print("attached", flush=True)
input()

assert list(weights) == list(tensors)
assert weights.metadata == {"version": "7"}
for name, (dtype, array) in tensors.items():
    assert weights.dtypes[name] == dtype
    numpy.testing.assert_array_equal(weights[name], array, strict=True)
    assert not weights[name].flags.writeable and not weights[name].flags.owndata

before = len(os.listdir("/proc/self/fd"))
fails("m", "No process of this user")
fails("a/b", "cannot name")
greeting = b"hotbay-share 1\nbytes 8\nmapped-bytes 4096\ndevice host:0\n"
unsealed = os.open(sys.argv[1], os.O_RDONLY)
fails_beside(None, [], "no whole answer")
fails_beside(b"hello", [unsealed], "does not speak")
fails_beside(b"hotbay-share 2\n", [unsealed], "speaks version 2")
fails_beside(greeting, [unsealed, unsealed], "sealed memory file")
fails_beside(greeting.replace(b"host", b"cuda"), [unsealed, unsealed], "--device host:0")
os.close(unsealed)
assert len(os.listdir("/proc/self/fd")) == before

del weights
assert "memfd:hotbay" not in open("/proc/self/maps").read()
print("done")
