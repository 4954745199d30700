"""Runs the sanitized program in a private home, and fails a test on any sanitizer report."""

from collections.abc import Iterator
from pathlib import Path

import pytest

from screen.program import FAULTS, SANITIZED, Program
from screen.terminal import Terminal


@pytest.fixture(scope="session")
def still(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The last state of FAULTS, as a capture in which nothing moves."""
    folder = tmp_path_factory.mktemp("still")
    with Program(SANITIZED, folder) as program:
        program.run("-r", FAULTS, "snapshot", folder / "still.capture").check_returncode()
    return folder / "still.capture"


@pytest.fixture
def program(tmp_path: Path) -> Iterator[Program]:
    with Program(SANITIZED, tmp_path) as program:
        yield program


@pytest.fixture
def screen(program: Program, still: Path) -> Terminal:
    """The full screen on the still capture, showing its QPs."""
    terminal = program.open("-r", still)
    terminal.wait_for(r"ERR .* backup$")
    return terminal
