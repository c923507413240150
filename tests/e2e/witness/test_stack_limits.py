"""Stacks, threads and command lines are kept up to a limit, and a cut is marked."""

import pytest
from driver import PYTEST, Driver, Json, has_frame

MOST_FRAMES = 256
MOST_THREADS = 1024
CUT = "[outer frames cut]"

RECURSION = """
import sys
from native import deaths

def descend(depth):
    descend(depth - 1) if depth else deaths.WriteThroughNull()

def test_deep():
    sys.setrecursionlimit(100_000)
    descend({depth})
"""


def functions(stack: list[Json]) -> list[str]:
    return [frame["function"] for frame in stack]


def test_unbounded_recursion_is_cut(rankwatch: Driver) -> None:
    run = rankwatch.run("--", "bin/die", "OverflowStack")
    assert functions(run.finding["native_stack"]) == ["Recurse"] * MOST_FRAMES + [CUT]
    assert CUT in rankwatch("show", run.file(""), next(iter(run.outcomes))).stdout


def test_shallow_stack_has_no_mark(rankwatch: Driver) -> None:
    stack = functions(rankwatch.run("--", "bin/die", "WriteThroughNull").finding["native_stack"])
    assert stack[:2] == ["WriteThroughNull", "main"]
    assert stack[-1] == "_start"


@pytest.mark.parametrize("damage", ["FaultOnCyclicStack", "FaultOnSmashedStack"])
def test_damaged_stack_keeps_its_cause_and_its_top(rankwatch: Driver, damage: str) -> None:
    finding = rankwatch.run("--", "bin/die", damage).finding
    assert finding["cause"] == "segfault"
    assert finding["native_stack"][0]["function"] == "WriteThroughNull"
    assert len(finding["native_stack"]) <= MOST_FRAMES + 1


# py-spy gives up on a stack of 5,000 frames, and faulthandler writes only the first 100.
@pytest.mark.parametrize(("depth", "kept"), [(600, MOST_FRAMES), (5000, 100)])
def test_deep_python_stack_is_cut(rankwatch: Driver, depth: int, kept: int) -> None:
    rankwatch.write({"deep.py": RECURSION.format(depth=depth)})
    finding = rankwatch.run("--", *PYTEST, "deep.py").finding
    assert (finding["cause"], finding["test"]) == ("segfault", "deep.py::test_deep")
    assert functions(finding["python_stack"]) == ["descend"] * kept + [CUT]


def test_thread_to_blame_is_kept_among_too_many(rankwatch: Driver) -> None:
    finding = rankwatch.run("--", "bin/die", "FaultAmongManyThreads").finding
    assert has_frame(finding["native_stack"], "WriteThroughNull")
    assert f"only {MOST_THREADS + 1} of its 1102 threads were examined" in finding["evidence"]


def test_huge_command_line_is_cut(rankwatch: Driver) -> None:
    script = 'exec bin/die CallAbort "$(printf %0100000d 0)" $(seq 20000)'
    command = rankwatch.run("--", "sh", "-c", script).finding["command"]
    assert command[2] == "0" * 4096 + "…"
    assert command[199:] == ["197", "…"]
