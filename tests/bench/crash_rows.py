"""How the coordinator's cost grows with the number of crashes."""

import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from measure import PYTEST, Bench, Command, Row, processor_seconds, verdict

CHILDREN = """
import os, subprocess, pytest
@pytest.mark.parametrize("number", range(int(os.environ["TESTS"])))
def test_child_aborts(number): assert subprocess.call(["sh", "-c", "kill -ABRT $$"]) == -6
"""
MANY = """
import os, pytest
EVERY = int(os.environ["CRASH_EVERY"])
@pytest.mark.parametrize("number", range(50_000))
def test_many(number):
    if number % EVERY == 0: os.abort()
"""


def coordinators_cost(bench: Bench, command: Command, findings: int) -> tuple[float, int]:
    """The processor time and the peak bytes of rankwatch's first process alone."""
    run, peak = bench.start(command), 0
    while not os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        status = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{run.pid}/status").read_text())
        peak = max(peak, int(status[1]) * 1024 if status else 0)
        time.sleep(0.01)
    used = processor_seconds(run.pid)
    run.wait()
    if len(bench.report()["findings"]) != findings:
        raise RuntimeError(f"{command} did not give {findings} findings")
    return used, peak


def many_crashes(bench: Bench) -> Iterator[Row]:
    bench.write("test_children.py", CHILDREN)
    used = []
    for tests in (200, 2000):
        bench.environment["TESTS"] = str(tests)
        used.append(coordinators_cost(bench, bench.watch("--", *PYTEST), tests)[0])
    yield Row(
        "the coordinator, over 2,000 tests whose child crashes",
        f"200 tests: {used[0]:.2f} s of processor",
        f"{used[1]:.2f} s; {used[1] / used[0]:.1f} × the tenth",
        "≤ 12 ×",
        verdict(used[1] <= 12 * used[0]),
    )


def many_relaunches(bench: Bench) -> Iterator[Row]:
    peaks = []
    for crashes in (1, 100):
        bench.environment["CRASH_EVERY"] = str(50_000 // crashes)
        bench.write("test_many.py", MANY)
        peaks.append(coordinators_cost(bench, bench.watch("--", *PYTEST), crashes)[1])
    yield Row(
        "the coordinator, over 50,000 pytest tests of which 100 crash",
        f"with one crash {peaks[0] / 1e6:.0f} MB",
        f"{peaks[1] / 1e6:.0f} MB",
        "≤ 400 MB",
        verdict(peaks[1] <= 400e6),
    )
