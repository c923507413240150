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
    ],
)
def test_call_ends_the_same(rankwatch: Driver, program: str) -> None:
    assert rankwatch.bare("bin/die", program).status == 0
    run = rankwatch.exec("--", "bin/die", program)
    assert (run.status, run.findings, run.report["witness"]) == (0, [], "trace")


def test_timed_call_outlasts_several_looks(rankwatch: Driver) -> None:
    run = rankwatch.run("--ranks", "2", "--", *PYTEST, "waiting_rank.py")
    assert (list(run.outcomes.values()), run.findings) == (["passed"], [])
