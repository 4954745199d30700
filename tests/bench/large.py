"""100,000 QPs and 100,000 MRs in the lab."""

import time
from collections.abc import Iterator

from bench.figures import (ENTRIES, MEGABYTE, SOURCE_QP, Figure, frames, lab, median_seconds,
                           sweep_share)
from lab import program
from lab.guest import Guest

# Long enough for every table to be swept again, unless the host is slow.
OPEN_SECONDS = 1500


def megabytes(guest: Guest, pid: int) -> float:
    """The peaks of the console and its collector, added up."""
    peaks = guest.output(
        f"for each in {pid} $(pgrep -P {pid}); do grep VmHWM /proc/$each/status; done")
    return sum(int(line.split()[1]) for line in peaks.splitlines()) * 1024 / MEGABYTE


def cpu_seconds(guest: Guest, pid: int) -> float:
    user, system = guest.output(f"cut -d ' ' -f 14,15 /proc/{pid}/stat").split()
    return (int(user) + int(system)) / 100


def open_screen(guest: Guest) -> Iterator[Figure]:
    with guest.background("workload churn --qps 100 --mrs 100 --rate 20") as churn, \
            program.screen(guest, "--record", "/shared/large") as terminal:
        churn.json()
        progress = terminal.wait_for(r"loading the qp table: \d+ so far", timeout=120)
        age = terminal.wait_for(r"swept \S+ ago", timeout=600)
        before = cpu_seconds(guest, terminal.pid)
        time.sleep(OPEN_SECONDS)
        busy = (cpu_seconds(guest, terminal.pid) - before) / OPEN_SECONDS
        peak = megabytes(guest, terminal.pid)
        terminal.keys("q")
        terminal.wait_exit()
    times = [frame.seconds for frame in frames(guest.shared / "large")
             if (frame.kind, frame.source) == (ENTRIES, SOURCE_QP)]
    fresh = {int(seconds) for seconds in times if seconds > times[-1] - OPEN_SECONDS}
    share, scheduled, sweeps = sweep_share(guest.shared / "large")
    yield Figure("The screen on 100,000 QPs: visible rows",
                 f"fresh in {len(fresh)} of {OPEN_SECONDS} seconds; it showed \"{progress[0]}\" "
                 f"and \"{age[0]}\". The console took {busy:.0%} of the CPU",
                 "every interval", len(fresh) >= 0.95 * OPEN_SECONDS)
    # A first sweep's period is provisional: it is set before the other tables' costs are known.
    yield Figure("The same: sweeps after the first",
                 f"{share:.1%} of the time, with {sweeps} of the QPs; scheduled at {scheduled:.1%}"
                 if sweeps else "unknown: the QPs were not swept again; raise OPEN_SECONDS",
                 "at most 5%", sweeps > 0 and max(share, scheduled) <= 0.05)
    yield Figure("The same, with 100,000 MRs, churn and a recording: memory",
                 f"{peak:.0f} MB at its peak, the collector included", "under 128 MB", peak < 128)


def hundred_thousand() -> Iterator[Figure]:
    # The busy QPs come first, so they are the rows in sight.
    with lab("4G") as guest, guest.background("workload traffic --rate 5") as traffic:
        traffic.json()
        with guest.background("workload hold --qps 100000 --mrs 100000") as held:
            held.json(timeout=3600)
            ours, floor = median_seconds(guest, ["rdmascope qp", "/tmp/bin/floor"], runs=3)
            [theirs] = median_seconds(guest, ["rdma res show qp"], runs=1)
            yield Figure("List 100,000 QPs",
                         f"{ours:.1f} s; `rdma` {theirs:.0f} s: {theirs / ours:.1f}×; a bare "
                         f"dump loop {floor:.1f} s: {ours / floor:.2f}×", "10×; within 1.5×",
                         theirs >= 10 * ours and ours <= 1.5 * floor)
            yield from open_screen(guest)
            held.stop(timeout=1800)
