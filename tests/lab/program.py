"""Run rdmascope in the guest."""

import json
from typing import Any

from lab.guest import Guest
from lab.job import Result
from screen.terminal import Terminal

OBJECT_TABLES = ("qp", "cq", "mr", "pd", "cm_id", "ctx", "srq")
TABLES = ("dev", "port", *OBJECT_TABLES)


def run(guest: Guest, *words: str, user: str | None = None) -> Result:
    return guest.run(["rdmascope", *words], check=False, user=user)


def answers(guest: Guest, *commands: str, options: tuple[str, ...] = (),
            user: str | None = None) -> list[Any]:
    """The JSON of each command. They share a run, which must succeed without a warning."""
    result = run(guest, *options, "-j", "-c", "; ".join(commands), user=user)
    assert (result.status, result.stderr) == (0, ""), result
    return [json.loads(line) for line in result.stdout.splitlines()]


def complaint(result: Result) -> str:
    """The one line with which a run said that it could not get the data."""
    assert result.status == 3 and len(result.stderr.splitlines()) == 1, result
    return result.stderr


def screen(guest: Guest, *options: str) -> Terminal:
    return Terminal(["rdmascope", *options], size=(130, 40), runner=guest.output, timeout=60)
