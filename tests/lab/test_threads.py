"""The collector's threads, under ThreadSanitizer."""

import json

from lab import devices, host, program
from lab.polling import eventually


def test_the_collectors_threads_do_not_race(guest):
    folder = guest.shared / "threads"
    folder.mkdir()
    inside = guest.shared_in_guest / folder.name
    # The collector is a forked child without a stderr. Older runtimes cannot map their shadow
    # memory under a new kernel's address randomisation.
    console = ["env", f"TSAN_OPTIONS=log_path={inside}/report", "setarch", "-R",
               host.CHECKOUT / "build/threads/rdmascope", "-j", "-i", "100ms", "--timeout", "60s",
               "--record", inside / "capture", "-f", "-"]

    with guest.background("workload churn --qps 20 --mrs 20 --rate 10") as churn:
        kept = churn.json()["qps"][0]
        with guest.background(console) as job:
            def lists(name: str) -> bool:
                before = job.stdout.count("\n")
                job.write("dev\n")
                eventually(lambda: job.poll() is not None or job.stdout.count("\n") > before
                           and job.stdout.endswith("\n"), timeout=60)
                return name in {row["ifname"] for row in json.loads(job.stdout.splitlines()[-1])}

            assert lists("rxe0")
            with devices.spare_device(guest):
                assert lists("rxe2")
                job.write(f"qp; counter; gid; proc; show qp {kept} dev=rxe0; "
                          "doctor severity=info; explain errno 1\n")
                job.wait_for("EPERM")
            assert not lists("rxe2")
            job.close_stdin()
            result = job.wait()
    eventually(lambda: guest.run("pgrep -x rdma-collector", check=False).status)

    reports = [path.read_text() for path in folder.glob("report.*")]
    assert not reports, "\n".join(reports)
    assert result.status == 0, result.stderr
    [events] = program.replayed(folder / "capture", "event")
    assert {("dev", "created"), ("dev", "destroyed"), ("qp", "destroyed")} <= {
        (event.get("table"), event["kind"]) for event in events}
