"""Wait for a condition rather than for a guessed time."""

import time
from collections.abc import Callable
from typing import TypeVar

from lab.errors import LabTimeout

T = TypeVar("T")


def eventually(probe: Callable[[], T], timeout: float = 30, interval: float = 0.1) -> T:
    """Call PROBE until it returns something true, and return that.

    An AssertionError means "not yet", and is the cause of the failure when time runs out.
    """
    deadline = time.monotonic() + timeout
    while True:
        cause = None
        try:
            if value := probe():
                return value
            outcome = f"returned {value!r}"
        except AssertionError as error:
            cause, outcome = error, f"failed: {error}"
        if time.monotonic() >= deadline:
            raise LabTimeout(f"after {timeout:g} s the probe still {outcome}") from cause
        time.sleep(interval)
