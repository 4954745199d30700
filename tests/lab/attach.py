"""Connect a guest command to our own standard streams."""

import contextlib
import os
import select
import shutil
import signal
import socket
import sys
import termios
import tty
from collections.abc import Iterator

from lab import protocol
from lab.errors import LabError
from lab.guest import Command, Guest
from lab.job import Job


def piped(guest: Guest, command: Command, user: str | None = None) -> int:
    with contextlib.closing(guest.start(command, user)) as job:
        return _relay(job)


def interactive(guest: Guest, command: list[str], user: str | None = None) -> int:
    """Run on a guest terminal that follows the size of ours."""
    require_terminal()
    term = os.environ.get("TERM", "dumb")
    # An entry under ~/.terminfo is not visible in the guest.
    if term == "dumb" or guest.run(["infocmp", term], check=False).status:
        term = "xterm-256color"
    command = ["env", f"TERM={term}", *command]
    with _raw_mode(), _resizes() as resizes:
        with contextlib.closing(guest.start(command, user, _size())) as job:
            return _relay(job, resizes)


def require_terminal() -> None:
    if not (os.isatty(0) and os.isatty(1)):
        raise LabError("this needs a terminal; for scripts, use `lab start` and `lab exec`")


def _size() -> tuple[int, int]:
    size = os.get_terminal_size(1)
    columns, rows = size if all(size) else shutil.get_terminal_size()
    return columns, rows


@contextlib.contextmanager
def _raw_mode() -> Iterator[None]:
    saved = termios.tcgetattr(0)
    tty.setraw(0)
    try:
        yield
    finally:
        with contextlib.suppress(termios.error):  # the terminal may have hung up
            termios.tcsetattr(0, termios.TCSADRAIN, saved)


@contextlib.contextmanager
def _resizes() -> Iterator[socket.socket]:
    """A socket that turns readable on SIGWINCH."""
    reader, writer = socket.socketpair()
    with reader, writer:
        previous = signal.signal(signal.SIGWINCH, lambda *_: writer.send(b"."))
        try:
            yield reader
        finally:
            signal.signal(signal.SIGWINCH, previous)


def _relay(job: Job, resizes: socket.socket | None = None) -> int:
    streams = {protocol.STDOUT: sys.stdout.buffer, protocol.STDERR: sys.stderr.buffer}
    sources = [job.fileno(), 0] + ([resizes.fileno()] if resizes else [])
    while job.status is None:
        ready = select.select(sources, [], [])[0]
        if resizes and resizes.fileno() in ready:
            resizes.recv(4096)
            job.send(protocol.RESIZE, protocol.SIZE.pack(*_size()))
        if 0 in ready:
            if data := os.read(0, 65536):
                job.write(data)
            else:
                job.close_stdin()
                sources.remove(0)
        job.receive(0)
        for kind, stream in streams.items():
            stream.write(job.output[kind])
            stream.flush()
            job.output[kind].clear()
    return job.status
