"""Attaches weights that Hotbay shares on the host, as read-only NumPy arrays. It needs no JVM, and copies nothing.

    import hotbay_attach
    weights = hotbay_attach.attach("ranker")
    weights["embed.weight"].mean()

The memory stays valid while any of the arrays lives, whatever becomes of the other processes. PyTorch ignores that they
are read-only, and a write through it kills this process, so clone first.

Run this file with a name to list the tensors. It needs Python 3.9 and NumPy. The format is in Hotbay's
docs/sharing.md.
"""

import fcntl
import json
import math
import mmap
import os
import re
import selectors
import socket
import struct
import sys
import time

import numpy

__all__ = ["AttachError", "Weights", "attach"]

_VERSION = "1"
_ALIGNMENT = 256
_MOST_GREETING_BYTES = 4096
_MOST_CONTENTS_BYTES = 100_000_008
_F_GET_SEALS, _F_SEAL_SHRINK = 1034, 2

# For each type of the format: its bits, and NumPy's type. Where NumPy has none, the array holds the raw bits.
_TYPES = {
    "BOOL": (8, "?"), "U8": (8, "u1"), "I8": (8, "i1"), "U16": (16, "u2"), "I16": (16, "i2"), "U32": (32, "u4"),
    "I32": (32, "i4"), "U64": (64, "u8"), "I64": (64, "i8"), "F16": (16, "f2"), "F32": (32, "f4"), "F64": (64, "f8"),
    "C64": (64, "c8"), "BF16": (16, "u2"), "F8_E5M2": (8, "u1"), "F8_E4M3": (8, "u1"), "F8_E8M0": (8, "u1"),
    "F8_E4M3FNUZ": (8, "u1"), "F8_E5M2FNUZ": (8, "u1"), "F4": (4, "u1"), "F6_E2M3": (6, "u1"), "F6_E3M2": (6, "u1"),
}


class AttachError(Exception):
    """No process shares the name, or the one that does cannot be used."""


class Weights(dict):
    """The arrays by name. `dtypes` has each one's type as safetensors names it, and `metadata` the checkpoint's."""

    def __init__(self):
        super().__init__()
        self.dtypes = {}
        self.metadata = {}


def attach(name, timeout=5.0):
    """Maps the weights that a process of this user shares under a name.

    BF16 comes as uint16, and the 8-bit floats as uint8, for a `view` as ml_dtypes' or PyTorch's types. Types of less
    than a byte come as their packed bytes, in one dimension.
    """
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}", name):
        raise ValueError(f"{name!r} cannot name shared weights. Use 1 to 64 ASCII letters, digits, '.', '_' and '-'.")
    descriptors = []
    try:
        greeting, memory, contents = _ask(name, timeout, descriptors)
        if not greeting["device"].startswith("host:"):
            raise AttachError(f"It is on {greeting['device']!r}, and NumPy needs it shared with --device host:0.")
        return _arrays(_map(memory, int(greeting["mapped-bytes"])), int(greeting["bytes"]), _read(contents))
    except (AttachError, OSError) as error:
        raise AttachError(f'Cannot attach "{name}". {error}') from None
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise AttachError(f'Cannot attach "{name}". What its holder sent makes no sense: {error!r}') from error
    finally:
        for descriptor in descriptors:
            os.close(descriptor)


def _ask(name, timeout, descriptors):
    path = os.path.join(os.environ.get("HOTBAY_SOCKET_DIR") or "/tmp", f"hotbay-share-{os.geteuid()}")
    unknown = f"No process of this user shares that name in {path}. Start 'hotbay load CHECKPOINT --share {name}'."
    try:
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
    except FileNotFoundError:
        raise AttachError(unknown) from None
    except OSError as error:
        raise AttachError(f"The folder of offers cannot be used: {error}.") from None
    descriptors.append(folder)
    found = os.fstat(folder)
    # The set-group-ID bit, which a folder inherits on a volume with a group, lets nobody in.
    if found.st_uid != os.geteuid() or found.st_mode & 0o777 != 0o700:
        raise AttachError(f"{path} is not a folder of this user with mode 700.")
    # A holder may leave between the listing and its answer, and its successor may have come meanwhile.
    deadline = time.monotonic() + timeout
    for _ in range(4):
        faults = []
        offers = [offer for offer in os.listdir(folder) if offer.startswith(name + "@")]
        answer = _first_answer(folder, offers, deadline, descriptors, faults)
        if answer:
            return answer
        if time.monotonic() >= deadline:
            break
        time.sleep(0.002)
    raise AttachError(f"The process at {path}/{faults[0]}. Stop it, or use another name." if faults else unknown)


def _first_answer(folder, offers, deadline, descriptors, faults):
    """Asks all the holders at once, so that one that hangs delays nobody."""
    peers = []
    try:
        with selectors.DefaultSelector() as waiting:
            for offer in offers:
                peer = socket.socket(socket.AF_UNIX, socket.SOCK_STREAM | socket.SOCK_NONBLOCK)
                peers.append(peer)
                try:
                    peer.connect(f"/proc/self/fd/{folder}/{offer}")
                except (ConnectionRefusedError, FileNotFoundError):
                    continue
                except OSError as error:
                    faults.append(f"{offer} takes no connection ({error})")
                    continue
                _, user, _ = struct.unpack("iII", peer.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
                if user == os.geteuid():
                    waiting.register(peer, selectors.EVENT_READ, (offer, bytearray(), []))
                else:
                    faults.append(f"{offer} runs as another user, {user}")
            while waiting.get_map() and time.monotonic() < deadline:
                for key, _ in waiting.select(deadline - time.monotonic()):
                    offer, text, received = key.data
                    try:
                        piece, more, _, _ = socket.recv_fds(key.fileobj, _MOST_GREETING_BYTES, 2)
                    except ConnectionResetError:
                        piece, more = b"", []
                    descriptors += more
                    received += more
                    text += piece
                    if not piece or len(text) > _MOST_GREETING_BYTES:
                        waiting.unregister(key.fileobj)
                        try:
                            return _parse(text, received)
                        except AttachError as fault:
                            faults.append(f"{offer} {fault}")
            faults += [f"{key.data[0]} gave no whole answer in time" for key in waiting.get_map().values()]
            return None
    finally:
        for peer in peers:
            peer.close()


def _parse(text, received):
    first, *lines = text.decode(errors="replace").split("\n")
    version = re.fullmatch(r"hotbay-share (\d{1,9})", first)
    if not version or len(text) > _MOST_GREETING_BYTES:
        raise AttachError(f"does not speak Hotbay's exchange: it sent {bytes(text[:40])!r}")
    if version[1] != _VERSION:
        raise AttachError(f"speaks version {version[1]} of the exchange, and this file speaks version {_VERSION}")
    if len(received) != 2:
        raise AttachError(f"sent {len(received)} descriptors in place of 2")
    return dict(line.partition(" ")[::2] for line in lines[:-1]), *received


def _sealed_size(descriptor):
    """A file that could shrink would kill this process at its next access."""
    try:
        if fcntl.fcntl(descriptor, _F_GET_SEALS) & _F_SEAL_SHRINK:
            return os.fstat(descriptor).st_size
    except OSError:
        pass
    raise AttachError("Its holder sent something other than a sealed memory file.")


def _map(descriptor, length):
    if not 0 < length <= _sealed_size(descriptor):
        raise AttachError(f"Its memory does not have {length} bytes.")
    return mmap.mmap(descriptor, length, mmap.MAP_SHARED, mmap.PROT_READ)


def _read(descriptor):
    size = _sealed_size(descriptor)
    if not 8 <= size <= _MOST_CONTENTS_BYTES:
        raise AttachError(f"Its table of contents cannot have {size} bytes.")
    return json.loads(os.pread(descriptor, size - 8, 8))


def _arrays(memory, length, contents):
    weights = Weights()
    weights.metadata = contents.pop("__metadata__", None) or {}
    end = 0
    for name, tensor in contents.items():
        bits, dtype = _TYPES[tensor["dtype"]]
        count = math.prod(tensor["shape"])
        size = count * bits // 8
        start = -(-end // _ALIGNMENT) * _ALIGNMENT
        end = start + size
        array = numpy.frombuffer(memory, dtype, count if bits >= 8 else size, start if size else 0)
        weights[name] = array.reshape(tensor["shape"]) if bits >= 8 else array
        weights.dtypes[name] = tensor["dtype"]
    if end != length:
        raise AttachError(f"Its tensors take {end} bytes, and the memory has {length}.")
    return weights


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("usage: hotbay_attach.py NAME")
    try:
        attached = attach(sys.argv[1])
    except (AttachError, ValueError) as failure:
        sys.exit(str(failure))
    for tensor_name, values in attached.items():
        print(repr(tensor_name), attached.dtypes[tensor_name], list(values.shape))
