"""Starts commands under mpirun, srun and sbatch on the hosts of tests/cluster."""

import contextlib
import json
import re
import shlex
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from driver import Driver, Json, Run, Word, wait_until
from hosts import LOGIN, NAMES, Hosts
from slurm import Slurm

# The first python3 on the PATH goes with the first mpirun. Plugins would only slow the start.
PYTEST = ("python3", "-m", "pytest")
NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}

SRUN = ("srun", "--mpi=pmix")
THREE_NODES = ("--nodes=3", "--ntasks-per-node=1")
BATCH_LAUNCHERS = {"srun": SRUN, "mpirun": ("mpirun", "--map-by", "ppr:1:node")}


def mpirun(rankwatch: Driver, hosts: Hosts, *options: str, per_host: int = 1) -> list[Word]:
    """The words that start a command on each of the three hosts."""
    rankwatch.environment |= hosts.environment
    slots = ",".join(f"{name}:{per_host}" for name in NAMES)
    layout = ["-H", slots, "--map-by", f"ppr:{per_host}:node"]
    return [*hosts.on(NAMES[0], rankwatch.directory), "mpirun", *layout, *options]


def on_login(rankwatch: Driver, slurm: Slurm) -> list[Word]:
    """The words that run a command where Slurm's clients work."""
    rankwatch.environment |= slurm.environment | {"TMPDIR": str(slurm.hosts.local)}
    return [*slurm.hosts.on(LOGIN, rankwatch.directory)]


def srun(rankwatch: Driver, slurm: Slurm, *options: str) -> list[Word]:
    """The words that start a command on each of the three nodes, outside any batch job."""
    return [*on_login(rankwatch, slurm), *SRUN, *THREE_NODES, *options]


@dataclass(frozen=True)
class Job:
    """A batch job that may still run."""

    slurm: Slurm
    id: str
    log: Path
    folder: Path | None

    @property
    def output(self) -> str:
        return self.log.read_text(errors="replace") if self.log.exists() else ""

    def finish(self) -> Run:
        def has_ended() -> bool:
            time.sleep(0.1)
            return self.id not in self.slurm.ask("squeue", "-h", "-o%i").split()

        try:
            wait_until(has_ended, f"job {self.id} to end")
        finally:
            print(f"job {self.id}\n{self.output[-20000:]}")
        described = self.slurm.ask("scontrol", "show", "job", self.id)
        code, signal = map(int, re.findall(r" ExitCode=(\d+):(\d+)", described)[0])
        return Run(-signal or code, self.output, "", self.folder)


def sbatch(rankwatch: Driver, slurm: Slurm, *arguments: Word, folder: Path | None = None) -> Job:
    log = rankwatch.directory / f"job-{uuid.uuid4().hex}.log"
    options = ["--parsable", f"--output={log}", "--open-mode=append"]
    submitted = rankwatch.bare(*on_login(rankwatch, slurm), "sbatch", *options, *arguments)
    assert submitted.status == 0, submitted.output
    return Job(slurm, submitted.stdout.strip(), log, folder)


def batch_run(
    rankwatch: Driver, slurm: Slurm, launcher: str, *arguments: str, options: Sequence[str] = ()
) -> Job:
    """Submits `LAUNCHER rankwatch run --out NEW_FOLDER ARGUMENTS…` for three nodes."""
    folder = rankwatch.directory / f"run-{uuid.uuid4().hex}"
    words = [*BATCH_LAUNCHERS[launcher], "rankwatch", "run", "--out", str(folder), *arguments]
    script = f"--wrap={shlex.join(words)}"
    return sbatch(rankwatch, slurm, *THREE_NODES, *options, script, folder=folder)


def agent_on(rankwatch: Driver, hosts: Hosts, host: str) -> int:
    """The rankwatch that the launcher started on a host."""

    def name_and_parent(pid: int) -> tuple[str, int]:
        name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(")")
        return name, int(rest.split()[1])

    def find() -> int | None:
        for pid in rankwatch.processes().keys() & hosts.processes(host):
            with contextlib.suppress(OSError):
                name, parent = name_and_parent(pid)
                # The stubs of a gang's MPI world are rankwatch too.
                words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
                launched = not name_and_parent(parent)[0].startswith("rankwatch")
                if name == "rankwatch" and launched and {"run", "exec"} & set(words[1:2]):
                    return pid
        return None

    return wait_until(find, f"the agent on {host}")


def pytest_entry(*arguments: str, **keys: object) -> Json:
    return {"command": [*PYTEST, *arguments], "env": NO_PLUGINS} | keys


def noting(entry: str, *beside: str, **keys: object) -> Json:
    """An entry that notes where it runs, and passes once the entries `beside` have started."""
    return {"command": ["python3", "-S", "note_place.py", entry, *beside]} | keys


def write_suite(rankwatch: Driver, **entries: Json) -> str:
    listed = [{"name": name} | keys for name, keys in entries.items()]
    rankwatch.write({"suite.yaml": json.dumps({"entries": listed})})
    return "suite.yaml"


def places(rankwatch: Driver, entry: str) -> list[Json]:
    """What the ranks of an entry wrote with note_place.py, by rank."""
    noted = [json.loads(file.read_text()) for file in rankwatch.directory.glob(f"{entry}.*.json")]
    return sorted(noted, key=lambda place: place["rank"])
