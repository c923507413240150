"""Runs rankwatch as a user does, with a bound on every wait and no process left behind."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar
from xml.etree import ElementTree

Json = dict[str, Any]
Word = str | Path
T = TypeVar("T")

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("RANKWATCH", REPOSITORY / "build/bin/rankwatch")).absolute()
VICTIMS = REPOSITORY / "tests/deaths"
PROGRAMS = Path(os.environ.get("E2E_PROGRAMS", REPOSITORY / "build/tests/deaths")).absolute()

# The distribution's Python, which has pytest-timeout, xdist, mpi4py and networkx.
PYTHON = "/usr/bin/python3"
PYTEST = (PYTHON, "-m", "pytest")

# Only a broken rankwatch takes this long, however loaded the machine.
LIMIT_S = 120.0

_MARKER = "E2E_MARKER"
_NOT_INHERITED = re.compile(
    r"PYTEST_|PYTHON|GTEST_|GITHUB_|RANK|WORLD_SIZE|LOCAL_RANK|MASTER_|"
    r"(CI|NO_COLOR|FORCE_COLOR|PY_COLORS)$"
)
_OPEN_MPI = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_ALLOW_RUN_AS_ROOT": "1",
    "PRTE_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}


def wait_until(condition: Callable[[], T], what: str, limit_s: float = LIMIT_S) -> T:
    """Returns the first true value of `condition`, or fails the test."""
    deadline = time.monotonic() + limit_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.01)
    return value


def has_frame(stack: Sequence[Json], function: str) -> bool:
    """Whether one of the 16 innermost frames is `function`, outer scopes and parameters aside."""
    pattern = re.compile(rf"(^|[.: ]){re.escape(function)}($|[( ])")
    return any(pattern.search(frame["function"]) for frame in stack[:16])


def words_of(finding: Json) -> str:
    return "\n".join([finding["summary"], *finding["evidence"], finding["last_output"]])


def junit_cases(file: Path) -> list[ElementTree.Element]:
    return list(ElementTree.parse(file).iter("testcase"))


def junit_outcome(case: ElementTree.Element) -> str:
    """`passed`, `failed` or `skipped`. GoogleTest marks a disabled test with an attribute."""
    tags = {child.tag for child in case}
    if tags & {"failure", "error"}:
        return "failed"
    return "skipped" if "skipped" in tags or case.get("status") == "notrun" else "passed"


@dataclass(frozen=True)
class Run:
    """A command that has ended, and the run folder that it was given, if any."""

    status: int  # Negative for a signal, as in subprocess.
    stdout: str
    stderr: str
    folder: Path | None = None

    @property
    def output(self) -> str:
        return self.stdout + self.stderr

    def file(self, name: str) -> Path:
        assert self.folder is not None, "this command has no run folder"
        return self.folder / name

    @cached_property
    def report(self) -> Json:
        return json.loads(self.file("report.json").read_text())

    @cached_property
    def junit(self) -> list[ElementTree.Element]:
        return junit_cases(self.file("junit.xml"))

    @property
    def outcomes(self) -> dict[str, str]:
        outcomes = {test["id"]: test["outcome"] for test in self.report["tests"]}
        assert len(outcomes) == len(self.report["tests"]), "a test appears twice"
        return outcomes

    @property
    def findings(self) -> list[Json]:
        return self.report["findings"]

    @property
    def causes(self) -> list[str]:
        return [finding["cause"] for finding in self.findings]

    @property
    def finding(self) -> Json:
        """The only finding."""
        summaries = [finding["summary"] for finding in self.findings]
        assert len(summaries) == 1, summaries
        return self.findings[0]


@dataclass(frozen=True)
class Started:
    """A command that may still run. Its streams go to files, which no leftover can hold open."""

    process: subprocess.Popen[bytes]
    stdout: Path
    stderr: Path
    folder: Path | None

    @property
    def output(self) -> str:
        return _text(self.stdout) + _text(self.stderr)

    def wait_until(self, condition: Callable[[], object], what: str) -> None:
        """Like `wait_until`, but fails as soon as the command has ended."""
        wait_until(lambda: condition() or self.process.poll() is not None, what)
        assert condition(), f"ended before {what}:\n{self.output}"

    def finish(self, limit_s: float = LIMIT_S) -> Run:
        try:
            status = self.process.wait(limit_s)
        finally:
            # pytest shows this for a test that fails.
            print(f"$ {self.process.args}\n{self.output[-20000:]}")
        return Run(status, _text(self.stdout), _text(self.stderr), self.folder)


class Driver:
    """Starts commands in `directory`, with a marker in their environment to find them by."""

    def __init__(self, directory: Path, scratch: Path) -> None:
        self.directory = directory
        self.environment = {
            name: value for name, value in os.environ.items() if not _NOT_INHERITED.match(name)
        }
        self.environment |= _OPEN_MPI | {
            _MARKER: uuid.uuid4().hex,
            "PATH": f"{BINARY.parent}:/usr/bin:{os.environ['PATH']}",
            "PWD": str(directory),
            "TERM": "xterm",
        }
        self._scratch = scratch
        self._started: list[Started] = []

    def __call__(self, *arguments: Word) -> Run:
        """`rankwatch ARGUMENTS…`, just so."""
        return self.bare(BINARY, *arguments)

    def run(self, *arguments: Word, under: Sequence[Word] = ()) -> Run:
        """`UNDER… rankwatch run --out NEW_FOLDER ARGUMENTS…`, which must leave no process."""
        run = self.start("run", *arguments, under=under).finish()
        self.assert_no_process_left()
        return run

    def exec(self, *arguments: Word, under: Sequence[Word] = (), stdin: bytes = b"") -> Run:
        """`UNDER… rankwatch exec --out NEW_FOLDER ARGUMENTS…`."""
        return self.start("exec", *arguments, under=under, stdin=stdin).finish()

    def bare(self, *command: Word, stdin: bytes = b"") -> Run:
        """Any command, without rankwatch."""
        return self.start_bare(*command, stdin=stdin).finish()

    def start(
        self, subcommand: str, *arguments: Word, under: Sequence[Word] = (), stdin: bytes = b""
    ) -> Started:
        """Starts `run` or `exec` with a new run folder."""
        folder = self._scratch / f"run-{len(self._started)}"
        command = [*under, BINARY, subcommand, "--out", folder, *arguments]
        return self.start_bare(*command, stdin=stdin, folder=folder)

    def start_bare(self, *command: Word, stdin: bytes = b"", folder: Path | None = None) -> Started:
        number = len(self._started)
        given, out, err = (self._scratch / f"{name}-{number}" for name in ("in", "out", "err"))
        given.write_bytes(stdin)
        with given.open("rb") as reader, out.open("wb") as stdout, err.open("wb") as stderr:
            process = subprocess.Popen(
                [str(word) for word in command],
                cwd=self.directory,
                env=self.environment,
                stdin=reader,
                stdout=stdout,
                stderr=stderr,
                preexec_fn=_as_a_foreground_job,
            )
        self._started.append(Started(process, out, err, folder))
        return self._started[-1]

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.directory / name).write_text(text)

    def wait_for_files(self, started: Started, pattern: str, count: int) -> None:
        started.wait_until(
            lambda: len(list(self.directory.glob(pattern))) == count, f"{count} files {pattern}"
        )

    def processes(self) -> dict[int, str]:
        """The command lines of the live processes that descend from this driver's commands."""
        marker = f"{_MARKER}={self.environment[_MARKER]}".encode()
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if marker in (folder / "environ").read_bytes().split(b"\0"):
                    found[int(folder.name)] = _text(folder / "cmdline").replace("\0", " ")
        return found

    def assert_no_process_left(self) -> None:
        """Allows for processes that have been killed and are still on their way out."""
        with contextlib.suppress(AssertionError):
            wait_until(lambda: not self.processes(), "processes to end", limit_s=15)
        assert self.processes() == {}

    def end_processes(self) -> None:
        def kill_all() -> bool:
            left = self.processes()
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            return not left

        wait_until(kill_all, "killed processes to end")
        for started in self._started:
            started.process.kill()
            started.process.wait(LIMIT_S)


def _as_a_foreground_job() -> None:
    """A script that starts the tests with `&` leaves these signals ignored."""
    os.setpgrp()
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


def _text(file: Path) -> str:
    return file.read_bytes().decode(errors="replace")
