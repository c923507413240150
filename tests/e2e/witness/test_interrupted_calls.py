"""A system call that only tracing interrupts ends as it would have untraced."""

import platform

import pytest
from driver import PYTEST, Driver

LOST_ARGUMENT = pytest.mark.xfail(
    platform.machine() == "aarch64", reason="recent kernels lose the call's first argument"
)


@pytest.mark.parametrize(
    "program",
    [
        "EpollWhileChildrenExit",
        "TimedReadWhileChildrenExit",
        "WriteWhileChildrenExit",
        pytest.param("EpollUnderIgnoredSignal", marks=LOST_ARGUMENT),
        "EpollUnderHandledSignal",
        "EpollWhileDebuggerAttaches",
        "KillUnderHandledSignals",
        "CreateAndBindUnderHandledSignals",
    ],
)
def test_call_ends_the_same(rankwatch: Driver, program: str) -> None:
    assert rankwatch.bare("bin/die", program).status == 0
    run = rankwatch.exec("--", "bin/die", program)
    assert (run.status, run.findings, run.report["witness"]) == (0, [], "trace")


@pytest.mark.skipif(platform.machine() == "aarch64", reason="only the witness's own are mended")
@pytest.mark.parametrize("program", ["KillUnderHandledSignals", "CreateAndBindUnderHandledSignals"])
@pytest.mark.parametrize("as_child", [[], ["sh", "-c", '"$0" "$1" && true']], ids=["own", "child"])
def test_call_ends_the_same_below_a_debugger(
    rankwatch: Driver, as_child: list[str], program: str
) -> None:
    run = rankwatch.exec("--", "strace", "-o", "/dev/null", *as_child, "bin/die", program)
    assert (run.status, run.findings) == (0, [])


def test_timed_call_outlasts_several_looks(rankwatch: Driver) -> None:
    run = rankwatch.run("--ranks", "2", "--", *PYTEST, "waiting_rank.py")
    assert (list(run.outcomes.values()), run.findings) == (["passed"], [])
