"""Shares the guest's one serial port among clients: each connection becomes a channel."""

import asyncio
import contextlib
import itertools
import os
import socket
import threading
from collections.abc import Iterator
from pathlib import Path

from lab import protocol

CHUNK = 65536


@contextlib.contextmanager
def address(folder: Path) -> Iterator[str]:
    """The socket in a guest's folder, by a name that fits sun_path however deep the folder is."""
    fd = os.open(folder, os.O_PATH)
    try:
        yield f"/proc/self/fd/{fd}/socket"
    finally:
        os.close(fd)


class Broker(threading.Thread):
    """Runs until QEMU closes the port, then disconnects every client."""

    def __init__(self, port: socket.socket, folder: Path) -> None:
        super().__init__(daemon=True)
        self.ready = threading.Event()
        self._port = port
        self._channels = itertools.count(1)
        self._clients: dict[int, asyncio.StreamWriter] = {}
        self._listener = socket.socket(socket.AF_UNIX)
        with address(folder) as name:
            self._listener.bind(name)
        self._listener.listen()

    def run(self) -> None:
        asyncio.run(self._serve())

    async def _serve(self) -> None:
        from_guest, self._to_guest = await asyncio.open_unix_connection(sock=self._port)
        server = await asyncio.start_unix_server(self._serve_client, sock=self._listener)
        decoder = protocol.Decoder()
        with contextlib.suppress(ConnectionError):
            while data := await from_guest.read(CHUNK):
                for channel, kind, payload in decoder.feed(data):
                    if kind == protocol.READY:
                        self.ready.set()
                    elif client := self._clients.get(channel):
                        # Never drained: a client that does not read must not stall the rest.
                        client.write(protocol.encode(channel, kind, payload))
        server.close()
        for writer in (self._to_guest, *self._clients.values()):
            writer.transport.abort()
        while self._clients:
            await asyncio.sleep(0.01)

    async def _serve_client(self, reader: asyncio.StreamReader,
                            writer: asyncio.StreamWriter) -> None:
        channel = next(self._channels)
        self._clients[channel] = writer
        decoder = protocol.Decoder()
        try:
            with contextlib.suppress(ConnectionError):
                while data := await reader.read(CHUNK):
                    for _, kind, payload in decoder.feed(data):
                        self._to_guest.write(protocol.encode(channel, kind, payload))
        finally:
            del self._clients[channel]
            self._to_guest.write(protocol.encode(channel, protocol.HANGUP))
            writer.close()
