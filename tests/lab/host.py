"""What the lab needs from the host: its tools, the checkout and the cache."""

import fcntl
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from lab.errors import LabUnavailable

CHECKOUT = Path(__file__).resolve().parents[2]

# The guest sees only /usr, so a tool elsewhere on PATH does not count.
SYSTEM_PATH = "/usr/sbin:/usr/bin"

PACKAGE_OF_TOOL = {
    "qemu-system-x86_64": "qemu-system-x86",
    "busybox": "busybox-static",
    "cpio": "cpio",
    "depmod": "kmod",
    "rdma": "iproute2",
    "rping": "rdmacm-utils",
    "setpriv": "util-linux",
    "tmux": "tmux",
}


def cache_dir() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "rdmascope"


def cached(kind: str, key: str, make: Callable[[Path], Path]) -> Path:
    """The cache's entry. If there is none, MAKE produces it inside the folder that it is given."""
    folder = cache_dir() / kind
    folder.mkdir(parents=True, exist_ok=True)
    entry = folder / key
    with open(folder / f".{key}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not entry.exists():
            print(f"lab: preparing {entry}", file=sys.stderr)
            work = folder / f".{key}.partial"
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir()
            try:
                make(work).rename(entry)
            finally:
                shutil.rmtree(work)
    return entry


def tool(name: str) -> str:
    path = shutil.which(name, path=SYSTEM_PATH)
    if path is None:
        raise LabUnavailable(f"{name} is missing: install {PACKAGE_OF_TOOL.get(name, name)}")
    return path


def call(name: str, *args: str | Path, cwd: Path | None = None, stdin: bytes = b"") -> bytes:
    """Run a host tool and return its output."""
    try:
        done = subprocess.run([tool(name), *args], cwd=cwd, input=stdin, capture_output=True,
                              env={**os.environ, "LC_ALL": "C"}, timeout=900)
    except subprocess.TimeoutExpired as error:
        raise LabUnavailable(str(error)) from None
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()
        raise LabUnavailable(f"{name} {' '.join(map(str, args))} failed: {reason}")
    return done.stdout


def check() -> None:
    """Raise LabUnavailable unless this host's /usr can serve as the guest's."""
    if platform.machine() != "x86_64":
        raise LabUnavailable("the guest runs the host's programs, so the host must be x86-64")
    if not Path("/bin").is_symlink():
        raise LabUnavailable("the guest sees only /usr, so /bin must link there: install usrmerge")
    missing = [package for name, package in PACKAGE_OF_TOOL.items()
               if not shutil.which(name, path=SYSTEM_PATH)]
    if missing:
        raise LabUnavailable(f"packages are missing: apt-get install {' '.join(missing)}")
    if b"ld-linux" in Path(tool("busybox")).read_bytes()[:4096]:
        raise LabUnavailable("busybox is dynamically linked: install busybox-static")
