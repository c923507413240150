"""A private Slurm on the hosts of hosts.py, with eight GPUs a node that are only device files."""

import os
import stat
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from hosts import ADDRESSES, LOGIN, NAMES, Hosts

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch")
GPUS_PER_NODE = 8

_LIMIT_S = 120
_CONFIGURATION = """\
ClusterName=test
SlurmctldHost={login}
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket={folder}/munge.sock,cred_expire=10
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
TmpFS={local}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd-%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
MessageTimeout=60
ReturnToService=2
KillWait=30
GresTypes=gpu
PartitionName=all Nodes=ALL Default=YES State=UP
"""


class Slurm:
    def __init__(self, hosts: Hosts, folder: Path) -> None:
        self.hosts = hosts
        self.environment = {"SLURM_CONF": str(folder / "slurm.conf")}
        self._folder = folder
        self._daemons: list[subprocess.Popen[bytes]] = []

    def start(self) -> None:
        self._configure()
        self._start_munge()
        self._start_daemon(LOGIN, "slurmctld", "-D", "-c", "-i")
        for name in NAMES:
            self._start_daemon(name, "slurmd", "-D", "-N", name)
        self._wait(lambda: self.ask("sinfo", "-hN", "-o%t").split() == ["idle"] * len(NAMES))

    def stop(self) -> None:
        for daemon in reversed(self._daemons):
            daemon.kill()
            daemon.wait()

    def cancel_jobs(self) -> None:
        self.ask("scancel", "--partition=all")
        self._wait(lambda: not self.ask("squeue", "-h"))

    def ask(self, *command: str) -> str:
        """The output of one of Slurm's clients."""
        return subprocess.run(
            [*self.hosts.on(LOGIN), *command],
            env={"PATH": os.environ["PATH"]} | self.environment,
            stdout=subprocess.PIPE,
            text=True,
            timeout=_LIMIT_S,
            check=True,
        ).stdout

    def _configure(self) -> None:
        folder = self._folder
        settings = _CONFIGURATION.format(login=LOGIN, folder=folder, local=self.hosts.local)
        for name in NAMES:
            (folder / f"spool-{name}").mkdir()
            settings += (
                f"NodeName={name} NodeAddr={ADDRESSES[name]} CPUs=32 Gres=gpu:{GPUS_PER_NODE}\n"
            )
        for index in range(GPUS_PER_NODE):
            os.mknod(folder / f"gpu{index}", stat.S_IFCHR | 0o600, os.stat(os.devnull).st_rdev)
        (folder / "slurm.conf").write_text(settings)
        (folder / "gres.conf").write_text(f"Name=gpu File={folder}/gpu[0-{GPUS_PER_NODE - 1}]\n")
        (folder / "state").mkdir()

    def _start_munge(self) -> None:
        key = self._folder / "munge.key"
        key.touch(0o600)
        key.write_bytes(os.urandom(128))
        files = {"socket": "sock", "key-file": "key", "pid-file": "pid", "seed-file": "seed"}
        options = [f"--{option}={self._folder}/munge.{end}" for option, end in files.items()]
        self._start_daemon(LOGIN, "munged", "--foreground", "--force", *options)
        self._wait((self._folder / "munge.pid").exists)

    def _start_daemon(self, host: str, *command: str) -> None:
        with (self._folder / f"{command[0]}-{host}.log").open("wb") as log:
            daemon = subprocess.Popen(
                [*self.hosts.on(host), "setpriv", "--pdeathsig=KILL", *command],
                env={"PATH": os.environ["PATH"]} | self.environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                process_group=0,
            )
        self._daemons.append(daemon)

    def _wait(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _LIMIT_S
        while not condition():
            assert all(daemon.poll() is None for daemon in self._daemons), f"see {self._folder}"
            assert time.monotonic() < deadline, f"Slurm does not get on; see {self._folder}"
            time.sleep(0.05)
