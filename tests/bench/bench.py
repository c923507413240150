"""Measures what rankwatch costs, and prints the table of docs/how-it-works.md."""

import argparse
import dataclasses
import os
import platform
import re
import tempfile
from pathlib import Path

import crash_rows
import engine_rows
import report_rows
import suite_rows
import watching_rows
from measure import Bench

BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        suite_rows.real_suite,
        suite_rows.trivial_pytest,
        suite_rows.trivial_gtest,
        suite_rows.mpi_tests,
        engine_rows.vllm,
        engine_rows.torch_hang,
        engine_rows.dead_server,
        watching_rows.processes,
        watching_rows.threads,
        watching_rows.output,
        watching_rows.start_up,
        watching_rows.first_finding,
        watching_rows.recorder,
        watching_rows.at_rest,
        watching_rows.progress,
        watching_rows.leftovers,
        watching_rows.many_agents,
        report_rows.large_hang,
        report_rows.many_tests,
        report_rows.current_junit,
        report_rows.huge_run,
        report_rows.long_history,
        crash_rows.many_crashes,
        crash_rows.many_relaunches,
    )
}


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{system}, Linux {platform.release().partition('-')[0]}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--rounds", type=int, help="runs of each side, at least 2")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {unknown.pop()}")
    if options.rounds is not None and options.rounds < 2:
        parser.error("an interval takes at least 2 rounds")

    print(f"{hardware()}\n\n| work | peers | rankwatch | target | |\n|---|---|---|---|---|")
    for name in options.names or BENCHMARKS:
        with tempfile.TemporaryDirectory(prefix="rankwatch-bench-") as folder:
            bench = Bench(Path(folder), options.rounds)
            bench.environment["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
            bench.environment.pop("PYTHONDONTWRITEBYTECODE", None)
            for row in BENCHMARKS[name](bench):
                print(f"| {' | '.join(dataclasses.astuple(row))} |", flush=True)


if __name__ == "__main__":
    main()
