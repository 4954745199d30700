"""Captures: many at once, and a long one."""

import shutil
from collections.abc import Iterator

from bench.figures import (MEGABYTE, PROGRAM, Figure, lab, median_costs, scratch,
                           synthetic_capture)

COUNTS = (64, 128, 256)


def many() -> Iterator[Figure]:
    with scratch() as folder:
        for count in COUNTS:
            (folder / str(count)).mkdir()
        for number in range(max(COUNTS)):
            capture = synthetic_capture(folder / "one", number, 500, 500)
            for count in (count for count in COUNTS if number < count):
                shutil.copy(capture, folder / str(count) / f"node{number}")
            capture.unlink()
        for command in ("qp", "doctor"):
            costs = median_costs([[PROGRAM, "-r", folder / str(count), command]
                                  for count in COUNTS])
            yield Figure(f"`{command}` on 64, 128 and 256 captures of 1,000 objects",
                         f"{', '.join(f'{cost.seconds:.2f}' for cost in costs)} s; "
                         f"{', '.join(f'{cost.megabytes:.0f}' for cost in costs)} MB", "linear",
                         all(most <= 5 * least for least, most in zip(costs[0], costs[-1])))


def idle_hour() -> Iterator[Figure]:
    with lab() as guest, guest.background("workload hold --qps 5000 --mrs 5000") as held:
        held.json(timeout=600)
        guest.run("rdmascope record /shared/hour for 1h", timeout=4000)
        size = (guest.shared / "hour").stat().st_size / MEGABYTE
    yield Figure("Record an idle hour with 10,000 objects", f"{size:.1f} MB", "under 20 MB",
                 size < 20)
