"""Frames between the host and the guest's agent. Each command has a channel of its own."""

import struct

# To the guest.
START = 1   # a SIZE (zero: pipes, not a terminal), then the arguments, separated by NULs
STDIN = 2   # empty at the end of input
SIGNAL = 3  # a NUMBER, for the process group
RESIZE = 4  # a SIZE
HANGUP = 5  # the client has gone: kill the command if it still runs

# To the host.
READY = 6    # the guest has booted
STARTED = 7  # a NUMBER, the pid
STDOUT = 8
STDERR = 9
EXITED = 10  # a NUMBER, the status as a shell reports it

HEADER = struct.Struct("<IBI")  # channel, kind, length
NUMBER = struct.Struct("<i")
SIZE = struct.Struct("<HH")  # columns, rows

Frame = tuple[int, int, bytes]


def encode(channel: int, kind: int, payload: bytes = b"") -> bytes:
    return HEADER.pack(channel, kind, len(payload)) + payload


class Decoder:
    """Cuts a byte stream into frames."""

    def __init__(self) -> None:
        self._pending = bytearray()

    def feed(self, data: bytes) -> list[Frame]:
        self._pending += data
        frames = []
        while len(self._pending) >= HEADER.size:
            channel, kind, length = HEADER.unpack_from(self._pending)
            end = HEADER.size + length
            if len(self._pending) < end:
                break
            frames.append((channel, kind, bytes(self._pending[HEADER.size:end])))
            del self._pending[:end]
        return frames
