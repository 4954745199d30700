"""Debug switches change the real kernel's flags, and are put back however rdmascope ends."""

import signal

import pytest

from lab import program
from lab.polling import eventually
from lab.switches import CONTROL, flagged_sites, printing_sites, some_flags_set


@pytest.fixture
def before(guest):
    with some_flags_set(guest) as sites:
        yield sites


def site_count(guest, module):
    return int(guest.output(["grep", "-cF", f" [{module}]", CONTROL]))


def switch(job, commands):
    job.write(f"{commands}\nport\n")
    job.wait_for("rxe0/1")


def test_on_and_off_are_undone_at_exit(guest, before):
    with guest.background(["rdmascope", "-f", "-"]) as job:
        switch(job, "debug on rdma_rxe; debug off rdma_cm")
        assert printing_sites(guest, "rdma_rxe") == site_count(guest, "rdma_rxe")
        assert printing_sites(guest, "rdma_cm") == 0
        job.close_stdin()
        assert job.wait().status == 0
    assert flagged_sites(guest) == before


@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL], ids=lambda each: each.name)
def test_a_signal_to_the_process_group_undoes_them_too(guest, before, ending):
    with guest.background(["rdmascope", "-f", "-"]) as job:
        switch(job, "debug off rdma_rxe; debug on rdma_rxe; debug off rdma_cm")
        assert flagged_sites(guest) != before
        job.signal(ending)
        job.wait()
    eventually(lambda: flagged_sites(guest) == before)


def test_restore_undoes_only_what_rdmascope_changed(guest, before):
    with guest.background(["rdmascope", "-f", "-"]) as job:
        switch(job, "debug on rdma_rxe; debug off rdma_cm; debug restore")
        assert flagged_sites(guest) == before


def test_readonly_changes_nothing(guest, before):
    result = program.run(guest, "--readonly", "-c", "port; debug on rdma_rxe")
    assert "--readonly" in program.complaint(result)
    assert "rxe0/1" in result.stdout
    assert flagged_sites(guest) == before


def test_the_table_counts_the_kernels_sites(guest, before):
    [rows] = program.answers(guest, "debug")
    [row] = [row for row in rows if row["module"] == "rdma_rxe"]
    assert 0 < row["enabled"] == printing_sites(guest, "rdma_rxe") < row["sites"]
    assert row["sites"] == site_count(guest, "rdma_rxe")
