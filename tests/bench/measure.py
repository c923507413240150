"""Times commands in turn, and says how sure a mean or a ratio is."""

import json
import math
import os
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("RANKWATCH", REPOSITORY / "build/bin/rankwatch")).absolute()
PROGRAMS = REPOSITORY / "build/tests/bench"
PYTEST = ("/usr/bin/python3", "-m", "pytest", "-q", "-p", "no:cacheprovider")
MPIRUN = ("mpirun", "--allow-run-as-root", "--oversubscribe")

Command = Sequence[str | Path]

# Student's t at 97.5%, by degrees of freedom. Rounding those down widens the interval.
_T = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 9: 2.26, 14: 2.14, 29: 2.05}


@dataclass(frozen=True)
class Estimate:
    """A mean with its 95% confidence interval."""

    mean: float
    low: float
    high: float

    @staticmethod
    def of(values: Sequence[float]) -> "Estimate":
        mean = statistics.fmean(values)
        t = _T[max(freedom for freedom in _T if freedom < len(values))]
        reach = t * statistics.stdev(values) / math.sqrt(len(values))
        return Estimate(mean, mean - reach, mean + reach)

    @staticmethod
    def of_ratios(ours: Sequence[float], theirs: Sequence[float]) -> "Estimate":
        """The geometric mean of the ratios of neighbouring runs."""
        logs = Estimate.of([math.log(a / b) for a, b in zip(ours, theirs, strict=True)])
        return Estimate(math.exp(logs.mean), math.exp(logs.low), math.exp(logs.high))

    def text(self, unit: str, digits: int = 2) -> str:
        return f"{self.mean:.{digits}f} {unit} ({self.low:.{digits}f} to {self.high:.{digits}f})"

    def against(self, most: float) -> str:
        if self.low <= most < self.high:
            return "met, within noise" if self.mean <= most else "missed, within noise"
        return verdict(self.mean <= most)


def verdict(met: bool) -> str:
    return "met" if met else "missed"


def duration(values: Sequence[float]) -> str:
    seconds = statistics.fmean(values)
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:.2f} s"


def processor_seconds(pid: int) -> float:
    files = Path(f"/proc/{pid}/task").glob("*/schedstat")
    return sum(int(file.read_text().split()[0]) for file in files) / 1e9


@dataclass(frozen=True)
class Row:
    work: str
    peers: str
    result: str
    target: str = ""
    verdict: str = ""


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor_seconds: float  # Of all the processes that have been waited for.
    peak_bytes: int  # Of the largest process.


@dataclass
class Bench:
    """Runs commands in a folder of its own, where `run` is the folder of the last run."""

    folder: Path
    rounds: int | None  # Overrides each row's own number.
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ))

    def watch(self, *arguments: str | Path, how: str = "run") -> Command:
        return [BINARY, how, "--out", "run", "--witness", "trace", *arguments]

    def start(self, command: Command, stdout: int | None = None) -> subprocess.Popen[bytes]:
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        with (self.folder / "log").open("wb") as log:
            return subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout or log,
                stderr=log,
            )

    def cost(self, command: Command) -> Cost:
        shutil.rmtree(self.folder / "run", ignore_errors=True)
        (self.folder / "log").unlink(missing_ok=True)
        start = time.perf_counter()
        process = self.start(command)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode != 0:
            log = (self.folder / "log").read_text(errors="replace")[-3000:]
            raise RuntimeError(f"{command} exited with {process.returncode}:\n{log}")
        return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)

    def timer(
        self, command: Command, tests: int = 0, of_processor: bool = False
    ) -> Callable[[], float]:
        """With `tests`, the command is a run in which so many must pass."""

        def timed() -> float:
            cost = self.cost(command)
            if tests:
                outcomes = [test["outcome"] for test in self.report()["tests"]]
                if outcomes.count("passed") < tests:
                    raise RuntimeError(f"{command} passed fewer than {tests} tests")
            return cost.processor_seconds if of_processor else cost.seconds

        return timed

    def interleave(
        self, rounds: int, sides: Mapping[str, Callable[[], float]]
    ) -> dict[str, list[float]]:
        """Every other round runs the sides backwards, so that a drift favours none."""
        values: dict[str, list[float]] = {name: [] for name in sides}
        for number in range(self.rounds or rounds):
            for name in reversed(list(sides)) if number % 2 else sides:
                values[name].append(sides[name]())
        return values

    def suite_row(self, work: str, suite: Command, tests: int, rounds: int) -> Row:
        """In processor time, for a pytest suite that may cost 2% more.

        Two runs differ by more than that. So a wrapper tells the suite's own time, and the rest
        of the same run is that of rankwatch's processes.
        """
        wrapped = [PYTEST[0], str(REPOSITORY / "tests/bench/time_tree.py"), *suite]
        watched = self.watch("--framework", "pytest", "--", *wrapped)
        shares: list[float] = []

        def ours() -> float:
            total = self.timer(watched, tests, of_processor=True)()
            inside = float((self.folder / "seconds").read_text())
            shares.append(100 * (total / inside - 1))
            return total

        bare = self.timer(wrapped, of_processor=True)
        times = self.interleave(rounds, {"bare": bare, "ours": ours})
        ratio, share = Estimate.of_ratios(times["ours"], times["bare"]), Estimate.of(shares)
        return Row(
            f"{work}, in processor time",
            f"bare {duration(times['bare'])}",
            f"{ratio.text('× bare', 3)}; its own processes add {share.text('%', 1)}",
            "≤ 1.02 ×",
            ratio.against(1.02) if share.mean <= 2 else verdict(False),
        )

    def report(self, run: str = "run") -> Any:
        return json.loads((self.folder / run / "report.json").read_text())

    def write(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text)
