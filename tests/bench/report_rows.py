"""How the cost of the verdict and the reports grows with the size of a run."""

import os
import shutil
import time
from collections.abc import Iterator

from measure import BINARY, PROGRAMS, Bench, Estimate, Row, duration, processor_seconds, verdict


def rebuild(bench: Bench, kind: str, count: int, work: str) -> Row:
    sizes = {"tenth": count // 10, "whole": count}
    for name, size in sizes.items():
        bench.cost([PROGRAMS / "make_journal", kind, str(size), name])
    times = bench.interleave(5, {name: bench.timer([BINARY, "report", name]) for name in sizes})
    peak = bench.cost([BINARY, "report", "whole"]).peak_bytes
    report = bench.report("whole")
    blamed = [finding["rank"] for finding in report["findings"]]
    if (blamed, len(report["tests"])) != (([count // 2], 1) if kind == "hang" else ([], count)):
        raise RuntimeError(f"the report of {work} is wrong")
    took = Estimate.of(times["whole"])
    growth = Estimate.of_ratios(times["whole"], times["tenth"])
    return Row(
        f"verdict and reports: {work}",
        f"a tenth of it {duration(times['tenth'])}",
        f"{took.text('s')} and {peak / 1e6:.0f} MB; {growth.text('× the tenth', 1)}",
        "≤ 2 s, ≤ 1 GB",
        took.against(2) if peak <= 1e9 else verdict(False),
    )


def large_hang(bench: Bench) -> Iterator[Row]:
    yield rebuild(bench, "hang", 4096, "one hang over 4,096 ranks")


def many_tests(bench: Bench) -> Iterator[Row]:
    yield rebuild(bench, "tests", 100_000, "100,000 tests")


def current_junit(bench: Bench) -> Iterator[Row]:
    def watch(tests: int) -> tuple[float, str]:
        """The coordinator's processor time, with what that bought."""
        bench.environment |= {"TESTS": str(tests), "SLEEP_US": "200"}
        run = bench.start(bench.watch("--", PROGRAMS / "trivial_tests"))
        start, versions = time.monotonic(), set()
        while not os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
            if (junit := bench.folder / "run/junit.xml").exists():
                versions.add(junit.stat().st_mtime_ns)
            time.sleep(0.02)
        took, used = time.monotonic() - start, processor_seconds(run.pid)
        if run.wait() != 0:
            raise RuntimeError(f"a run of {tests} tests was not green")
        return used, f"{used:.2f} s of processor in {took:.0f} s, {len(versions)} versions seen"

    (small, peer), (large, result) = watch(10_000), watch(100_000)
    yield Row(
        "the coordinator, keeping `junit.xml` current over 100,000 short tests",
        f"10,000 tests: {peer}",
        f"{result}; {large / small:.1f} × the tenth",
        "≤ 10 ×",
        verdict(large <= 10 * small),
    )


def huge_run(bench: Bench) -> Iterator[Row]:
    bench.environment["TESTS"] = "300000"
    cost = bench.cost(bench.watch("--", PROGRAMS / "trivial_tests"))
    yield Row(
        "300,000 GoogleTest tests",
        f"bare {bench.cost([PROGRAMS / 'trivial_tests']).peak_bytes / 1e6:.0f} MB",
        f"largest process {cost.peak_bytes / 1e6:.0f} MB, in {cost.seconds:.0f} s",
        "≤ 400 MB",
        verdict(cost.peak_bytes <= 400e6),
    )


def long_history(bench: Bench) -> Iterator[Row]:
    bench.cost([PROGRAMS / "make_journal", "tests", "10000", "nights/0"])
    bench.cost([BINARY, "report", "nights/0"])
    for night in range(1, 300):
        shutil.copytree(
            bench.folder / "nights/0", bench.folder / f"nights/{night}", copy_function=os.link
        )
    costs = [bench.cost([BINARY, "history", "nights"]) for _ in range(3)]
    if "300 runs: 100 broken" not in (bench.folder / "log").read_text():
        raise RuntimeError("the history is wrong")
    took = Estimate.of([cost.seconds for cost in costs])
    peak = max(cost.peak_bytes for cost in costs)
    yield Row(
        "`history` of 300 runs of 10,000 tests",
        "",
        f"{took.text('s', 1)} and {peak / 1e6:.0f} MB",
        "≤ 10 s, ≤ 500 MB",
        took.against(10) if peak <= 500e6 else verdict(False),
    )
