"""What watching costs a program that is busy, and one that rests."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measure import (
    MPIRUN,
    PROGRAMS,
    PYTEST,
    Bench,
    Command,
    Estimate,
    Row,
    duration,
    processor_seconds,
    verdict,
)

WORK = PROGRAMS / "busy_work"
BARE_MPI = "import ctypes; m = ctypes.CDLL('libmpi.so', 256); m.MPI_Init(0, 0); m.MPI_Finalize()"

DEATH = """import ctypes, os, pathlib, time
{imports}
def test_it():
    {meet}
    if os.environ["RANK"] == "1":
        pathlib.Path("died").write_text(repr(time.monotonic()))
        ctypes.string_at(0)
    {wait}
if __name__ == "__main__":
    test_it()
"""


def own_time(bench: Bench, command: Command) -> Callable[[], float]:
    """The time that busy_work measures itself, which leaves out rankwatch's start and end."""

    def timed() -> float:
        bench.cost(command)
        return float((bench.folder / "seconds").read_text())

    return timed


def processes(bench: Bench) -> Iterator[Row]:
    work = [WORK, "processes", "500"]
    times = bench.interleave(
        15, {"bare": bench.timer(work), "ours": bench.timer(bench.watch("--", *work, how="exec"))}
    )
    ratio = Estimate.of_ratios(times["ours"], times["bare"])
    result = f"{duration(times['ours'])}, {ratio.text('× bare')}"
    peer = f"bare {duration(times['bare'])}"
    yield Row("500 short processes", peer, result, "≤ 1.15 ×", ratio.against(1.15))


def threads(bench: Bench) -> Iterator[Row]:
    work = [WORK, "threads", "3000"]
    times = bench.interleave(
        15, {"bare": own_time(bench, work), "ours": own_time(bench, bench.watch("--", *work))}
    )
    more = Estimate.of([(a - b) / 3000 * 1e6 for a, b in zip(times["ours"], times["bare"])])
    peer = f"bare {duration(times['bare'])}"
    yield Row("3,000 threads", peer, more.text("µs more a thread", 0), "≤ 75 µs", more.against(75))


def output(bench: Bench) -> Iterator[Row]:
    work = [WORK, "megabytes", "1000"]
    watched = bench.watch("--", *work)
    times = bench.interleave(5, {"bare": bench.timer(work), "ours": bench.timer(watched)})
    peak = bench.cost(watched).peak_bytes
    yield Row(
        "1 GB of output, into a file",
        f"bare {duration(times['bare'])}",
        Estimate.of([1000 / seconds for seconds in times["ours"]]).text("MB/s", 0)
        + f"; largest process {peak / 1e6:.0f} MB",
        "≥ 500 MB/s",
        Estimate.of(times["ours"]).against(2),
    )


def start_up(bench: Bench) -> Iterator[Row]:
    watched = bench.watch("--", "true", how="exec")
    times = bench.interleave(100, {"bare": bench.timer(["true"]), "ours": bench.timer(watched)})
    took = Estimate.of([seconds * 1000 for seconds in times["ours"]])
    peer = f"bare {duration(times['bare'])}"
    yield Row("`rankwatch exec -- true`", peer, took.text("ms", 1), "≤ 25 ms", took.against(25))


def first_finding(bench: Bench) -> Iterator[Row]:
    def delay(*command: str) -> float:
        run = bench.start(bench.watch("--ranks", "2", "--", *command), subprocess.PIPE)
        assert run.stdout is not None
        next(line for line in run.stdout if line.startswith(b"  cause      segfault"))
        seen = time.monotonic()
        run.communicate()
        return seen - float((bench.folder / "died").read_text())

    bench.write("death.py", DEATH.format(imports="", meet="pass", wait="time.sleep(600)"))
    took = Estimate.of(bench.interleave(6, {"": lambda: delay(*PYTEST, "death.py")})[""])
    work = "a rank's death to its finding on screen"
    yield Row(work, "NCCL's RAS waits 60 s", took.text("s"), "≤ 1 s", took.against(1))

    python = os.environ.get("RANKWATCH_TORCH_PYTHON")
    work, peer = "the same with PyTorch on gloo", "PyTorch's NCCL timeout is 600 s"
    if not python:
        yield Row(work, peer, "not measured: set RANKWATCH_TORCH_PYTHON", "≤ 3 s")
        return
    bench.environment["GLOO_SOCKET_IFNAME"] = "lo"
    bench.write(
        "death.py",
        DEATH.format(
            imports="from torch import distributed",
            meet="distributed.init_process_group('gloo'); distributed.barrier()",
            wait="distributed.barrier()",
        ),
    )
    took = Estimate.of(bench.interleave(4, {"": lambda: delay(python, "death.py")})[""])
    yield Row(work, peer, took.text("s"), "≤ 3 s", took.against(3))


def recorder(bench: Bench) -> Iterator[Row]:
    def calls(count: int) -> int:
        bench.cost(bench.watch("--", "strace", "-o", "calls", WORK, "records", str(count)))
        return len((bench.folder / "calls").read_text().splitlines())

    timed = own_time(bench, bench.watch("--", WORK, "records", "2500000"))
    took = Estimate.of([seconds / 1e7 * 1e9 for seconds in bench.interleave(6, {"": timed})[""]])
    more = calls(250_001) - calls(1)
    yield Row(
        "a recorder event from C",
        "",
        f"{took.text('ns', 0)}; {more} system calls in a million events",
        "≤ 50 ns, and none",
        took.against(50) if more == 0 else verdict(False),
    )


def descendants(pid: int) -> list[int]:
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [int(child) for file in files for child in file.read_text().split()]
    return children + [below for child in children for below in descendants(child)]


def at_rest(bench: Bench) -> Iterator[Row]:
    bench.write(
        "rest.py", "import time\ndef test_it():\n    open('resting', 'w')\n    time.sleep(14)"
    )
    run = bench.start([*MPIRUN, "-n", "2", *bench.watch("--ranks", "2", "--", *PYTEST, "rest.py")])
    while not (bench.folder / "resting").exists() and run.poll() is None:
        time.sleep(0.1)
    time.sleep(2)
    roles = {}
    for pid in descendants(run.pid):
        words = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
        if words[0].endswith("rankwatch"):
            roles[pid] = words[1]
    before = {pid: processor_seconds(pid) for pid in roles}
    time.sleep(10)
    percent = {pid: (processor_seconds(pid) - before[pid]) * 10 for pid in roles}
    agent = max(percent[pid] for pid in roles if roles[pid] == "run")
    witnesses = [pid for pid in roles if roles[pid] == "witness"]
    witness = max(percent[pid] for pid in witnesses)
    pages = max(int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for pid in witnesses)
    megabytes = pages * os.sysconf("SC_PAGE_SIZE") / 1e6
    run.wait()
    yield Row(
        "at rest, two agents under mpirun",
        "",
        f"agent {agent:.2f}% and witness {witness:.2f}% of a core; witness {megabytes:.1f} MB",
        "≤ 1% each; ≤ 20 MB",
        verdict(max(agent, witness) <= 1 and megabytes <= 20),
    )


def progress(bench: Bench) -> Iterator[Row]:
    bench.write(
        "tree.py",
        """
import os, time
def test_it():
    for number in range(49):
        if os.fork() == 0:
            end = time.monotonic() + 34
            while time.monotonic() < end:
                time.sleep(0.1 if number else 0)  # They poll, and one spins.
            os._exit(0)
    open("started", "w")
    for _ in range(49):
        os.wait()
""",
    )
    run = bench.start(bench.watch("--stall-timeout", "1m", "--", *PYTEST, "tree.py"))
    while not (bench.folder / "started").exists() and run.poll() is None:
        time.sleep(0.1)
    time.sleep(1)
    [witness] = [
        pid
        for pid in descendants(run.pid)
        if "\0witness" in Path(f"/proc/{pid}/cmdline").read_text()
    ][:1]
    before = processor_seconds(witness)
    time.sleep(30)
    percent = (processor_seconds(witness) - before) / 30 * 100
    assert run.wait() == 0
    yield Row(
        "watching 50 processes that poll or spin, with `--stall-timeout 1m`",
        "",
        f"the whole witness {percent:.2f}% of a core",
        "≤ 1%",
        verdict(percent <= 1),
    )


def many_agents(bench: Bench) -> Iterator[Row]:
    entries = "".join(f"- {{name: e{number}, command: 'true'}}\n" for number in range(640))
    bench.write("suite.yaml", f"entries:\n- {{name: all, command: 'true', ranks: 64}}\n{entries}")
    launch = [*MPIRUN, "-n", "64"]
    times = bench.interleave(
        3,
        {
            "bare": bench.timer([*launch, "/usr/bin/python3", "-Sc", BARE_MPI]),
            "ours": bench.timer([*launch, *bench.watch("suite.yaml")], 641),
        },
    )
    ratio = statistics.fmean(times["ours"]) / statistics.fmean(times["bare"])
    yield Row(
        "64 agents under mpirun: a gang of 64, and 640 entries",
        f"64 ranks that only join and leave MPI {duration(times['bare'])}",
        f"{duration(times['ours'])}, {ratio:.1f} × that",
    )


def leftovers(bench: Bench) -> Iterator[Row]:
    bench.write(
        "starting.py",
        """
import os, pytest, subprocess
@pytest.mark.parametrize("number", range(200))
def test_it(number):
    subprocess.run(["true"])
    segment = f"/dev/shm/rankwatch-bench-{os.getpid()}"
    open(segment, "x").close()
    os.remove(segment)
""",
    )
    files = [Path(f"/dev/shm/rankwatch-bench-{os.getpid()}-{number}") for number in range(10_000)]
    command = [*PYTEST, "starting.py"]
    try:
        for file in files:
            file.touch(exist_ok=False)
        times = bench.interleave(
            8, {"bare": bench.timer(command), "ours": bench.timer(bench.watch("--", *command))}
        )
    finally:
        for file in files:
            file.unlink(missing_ok=True)
    more = Estimate.of([(a - b) / 200 * 1e3 for a, b in zip(times["ours"], times["bare"])])
    yield Row(
        "200 tests that start a process and make a file, with 10,000 files in `/dev/shm`",
        f"bare {duration(times['bare'])}",
        more.text("ms more a test", 1),
        "≤ 5 ms",
        more.against(5),
    )
