"""Change the guest's devices for the length of a block."""

import contextlib
from collections.abc import Iterator

from lab import driver
from lab.guest import Guest


@contextlib.contextmanager
def second_device(guest: Guest) -> Iterator[None]:
    """rxe1. The block may rename or delete it."""
    guest.run(["lab-rxe1", "add"])
    try:
        yield
    finally:
        guest.run(["lab-rxe1", "remove"])


@contextlib.contextmanager
def imitated_hardware(guest: Guest) -> Iterator[None]:
    """rxe1, with its queries answered by the lab's driver module."""
    with contextlib.ExitStack() as last, second_device(guest):
        driver.load(guest, "rxe1")
        last.callback(driver.unload, guest)
        yield


@contextlib.contextmanager
def spare_device(guest: Guest) -> Iterator[None]:
    """rxe2, on a dummy netdev `spare` with no address, which the block may break as it likes."""
    guest.run("modprobe dummy numdummies=0 && ip link add spare up type dummy && "
              "rdma link add rxe2 type rxe netdev spare")
    try:
        yield
    finally:
        guest.run("rdma link delete rxe2; ip link delete spare")


@contextlib.contextmanager
def no_device(guest: Guest) -> Iterator[None]:
    """The block may also unload the RDMA modules."""
    guest.run(["rdma", "link", "delete", "rxe0"])
    try:
        yield
    finally:
        guest.run("modprobe -a rdma_rxe rdma_ucm && rdma link add rxe0 type rxe netdev lab0")
