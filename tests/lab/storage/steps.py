"""What the set-ups have in common."""

import contextlib
from collections.abc import Iterator

from lab.guest import Guest
from lab.polling import eventually

ADDRESS = "192.0.2.1"


def script(guest: Guest, lines: str) -> str:
    """Run bash lines, of which every one must succeed."""
    return guest.output(f"set -e\n{lines}")


@contextlib.contextmanager
def modules(guest: Guest, rdma: tuple[str, ...], others: tuple[str, ...] = ()) -> Iterator[None]:
    """The RDMA ones are unloaded afterwards, since they own objects and pin the RDMA core."""
    def unload() -> bool:
        # A closing connection holds its module for a moment.
        result = guest.run(["rmmod", *loaded], check=False)
        present = guest.output(["cat", "/proc/modules"]).split()
        loaded[:] = [name for name in loaded if name in present]
        assert not loaded, result.stderr
        return True

    loaded = list(rdma)
    guest.run(["modprobe", "-a", *others, *rdma], timeout=180)
    try:
        yield
    finally:
        eventually(unload, timeout=60)
