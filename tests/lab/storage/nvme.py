"""NVMe over RDMA: a target with one namespace, and a host."""

import contextlib
import re
from collections.abc import Iterator

from lab.guest import Guest
from lab.job import Result
from lab.storage.steps import ADDRESS, modules, script

PORT = 4420
NQN = "nqn.2024-01.example:lab"
SUBSYSTEM = f"/sys/kernel/config/nvmet/subsystems/{NQN}"
TARGET_PORT = "/sys/kernel/config/nvmet/ports/1"
DISK = "/tmp/nvme.disk"


class Nvme:
    def __init__(self, guest: Guest) -> None:
        self.guest = guest

    def try_connect(self, port: int = PORT, nqn: str = NQN) -> Result:
        options = (f"transport=rdma,traddr={ADDRESS},trsvcid={port},nqn={nqn},"
                   "queue_size=16,reconnect_delay=1,ctrl_loss_tmo=600")
        return self.guest.run(f"exec 3<>/dev/nvme-fabrics && echo -n {options} >&3 && head -1 <&3",
                              check=False)

    def connect(self) -> str:
        """Return the controller's name, such as nvme0."""
        result = self.try_connect()
        instance = re.match(r"instance=(\d+)", result.stdout)
        assert instance, result
        return f"nvme{instance[1]}"

    def break_connection(self) -> None:
        """The target stops listening and drops its queues. The host keeps trying."""
        self.guest.run(["rm", f"{TARGET_PORT}/subsystems/{NQN}"])


@contextlib.contextmanager
def target(guest: Guest) -> Iterator[Nvme]:
    with modules(guest, ("nvme_rdma", "nvmet_rdma")):
        script(guest, f"""
            truncate -s 8M {DISK}
            mkdir {SUBSYSTEM} {SUBSYSTEM}/namespaces/1 {TARGET_PORT}
            echo 1 >{SUBSYSTEM}/attr_allow_any_host
            cd {SUBSYSTEM}/namespaces/1
            echo -n {DISK} >device_path; echo 1 >buffered_io; echo 1 >enable
            cd {TARGET_PORT}
            echo rdma >addr_trtype; echo ipv4 >addr_adrfam
            echo {ADDRESS} >addr_traddr; echo {PORT} >addr_trsvcid
            ln -s {SUBSYSTEM} subsystems/""")
        try:
            yield Nvme(guest)
        finally:
            script(guest, f"""
                shopt -s nullglob
                for each in /sys/class/nvme/*/delete_controller; do echo 1 >$each; done
                rm -f {TARGET_PORT}/subsystems/{NQN} {DISK}
                rmdir {TARGET_PORT} {SUBSYSTEM}/namespaces/1 {SUBSYSTEM}""")
