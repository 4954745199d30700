"""Records the capture that `--demo` plays. Run from tests/: python3 -m lab.record_demo"""

import contextlib
import shutil
import time

from lab import host, machine
from lab.errors import LabError
from lab.guest import Guest
from lab.job import Job

CAPTURE = host.CHECKOUT / "backend/session/demo/demo.capture"
LARGEST = 100_000  # bytes; it is compiled into the program

WORKLOADS = (
    "lab-rping",
    "workload hold --name storage --qps 2 --mrs 4 --size 1048576 --cqs 2 --srqs 1 --srq-qps 2"
    " --ud-qps 1 --listen 7000",
    "workload traffic --name writer",
)
# The seconds of calm before each fault, and after the last.
FAULTS = ((2, "rkey", "trainer"), (4, "retry", "backup"))
EPILOGUE = 5


def watch(recorder: Job, seconds: int) -> None:
    """Emulation makes sweeps so dear that the schedule alone would leave gaps."""
    for _ in range(seconds):
        recorder.write("proc count; dev; counter count; debug count\n")
        time.sleep(1)


def record(guest: Guest) -> None:
    in_guest, on_host = guest.shared_in_guest / CAPTURE.name, guest.shared / CAPTURE.name
    with contextlib.ExitStack() as jobs:
        for workload in WORKLOADS:
            jobs.enter_context(guest.background(workload)).json()
        recorder = jobs.enter_context(guest.background(["rdmascope", "--record", in_guest]))
        recorder.write("port\n")
        recorder.wait_for("rxe0/1")
        for calm, kind, name in FAULTS:
            watch(recorder, calm)
            jobs.enter_context(guest.background(["workload", "fault", kind, "--name", name])).json()
        watch(recorder, EPILOGUE)
        recorder.close_stdin()
        if recorder.wait().status:
            raise LabError(recorder.describe("failed"))
    if on_host.stat().st_size > LARGEST:
        raise LabError(f"the capture has {on_host.stat().st_size} bytes; the limit is {LARGEST}")
    CAPTURE.parent.mkdir(exist_ok=True)
    shutil.copyfile(on_host, CAPTURE)


if __name__ == "__main__":
    with machine.boot("6.12") as booted:
        record(booted)
