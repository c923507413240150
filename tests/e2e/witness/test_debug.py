"""`rankwatch run --debug` holds a process at its fatal signal for gdb."""

import contextlib
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest
from driver import PYTEST, PYTHON, Driver, Started, has_frame, wait_until

WITNESS_TICK_S = 0.2


def attach_command(started: Started) -> list[str]:
    started.wait_until(lambda: "go on" in started.output, "a process was held")
    return shlex.split(re.search(r"attach +(gdb .*)", started.output)[1])


def status_field(pid: int, name: str) -> int:
    return int(re.search(rf"(?m)^{name}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def visit(rankwatch: Driver, started: Started) -> str:
    """The stacks that gdb prints. It stays until the witness, the held one's parent, has looked."""
    command = attach_command(started)
    rankwatch.environment["SHELL"] = "/bin/sh"
    stay = "shell until [ -e seen ]; do sleep 0.02; done"
    gdb = rankwatch.start_bare(*command, "-nx", "-batch", "-ex", "thread apply all bt", "-ex", stay)
    held = int(command[2])
    gdb.wait_until(lambda: status_field(held, "TracerPid"), "gdb attached")
    time.sleep(WITNESS_TICK_S)
    witness = status_field(held, "PPid")
    sleeps = status_field(witness, "voluntary_ctxt_switches")
    wait_until(lambda: status_field(witness, "voluntary_ctxt_switches") > sleeps + 2, "a tick")
    (rankwatch.directory / "seen").touch()
    return gdb.finish().stdout


@pytest.fixture
def may_attach() -> None:
    scope = Path("/proc/sys/kernel/yama/ptrace_scope")
    if os.geteuid() != 0 and scope.exists() and int(scope.read_text()) > 0:
        pytest.skip("Yama lets only root attach")


@pytest.mark.usefixtures("may_attach")
@pytest.mark.parametrize(
    "death, cause, function",
    [
        ("FaultInThread", "segfault", "WriteThroughNull"),
        ("FaultThenExitZero", "segfault", "WriteThroughNull"),
        ("CallAbort", "abort", "CallAbort"),
    ],
)
def test_the_printed_command_shows_the_fault(rankwatch: Driver, death, cause, function) -> None:
    started = rankwatch.start("run", "--debug", "--", "bin/die", death)
    assert function in visit(rankwatch, started)
    run = started.finish()
    assert (run.status, run.finding["cause"]) == (1, cause)
    assert has_frame(run.finding["native_stack"], function)
    rankwatch.assert_no_process_left()


def test_peers_live_until_the_hold_is_over(rankwatch: Driver) -> None:
    command = [*PYTEST, "env_ranks.py", "-k", "death_spreads"]
    started = rankwatch.start("run", "--debug", "--ranks", "3", "--timeout", "1s", "--", *command)
    held = int(attach_command(started)[2])
    time.sleep(1.5)
    ranks = [line for line in rankwatch.processes().values() if "rankwatch_pytest" in line]
    assert len(ranks) == 3

    # Rank 0 answers rank 1's death with an abort, and may be held in its turn.
    killed = set()

    def end_holds() -> bool:
        for pid in set(re.findall(r"kill -KILL (\d+)\n", started.output)) - killed:
            killed.add(pid)
            with contextlib.suppress(ProcessLookupError):
                os.kill(int(pid), signal.SIGKILL)
        return started.process.poll() is not None

    wait_until(end_holds, "the run to end")
    run = started.finish()
    assert [run.finding[key] for key in ("cause", "rank", "pid")] == ["segfault", 1, held]
    assert has_frame(run.finding["python_stack"], "test_death_spreads")


def test_a_held_process_that_is_slow_to_die_keeps_its_cause(rankwatch: Driver) -> None:
    # Freeing the memory outlasts the witness's tick. faulthandler makes the fault one to repair.
    script = "import native; weights = b'x' * 2**31; native.deaths.WriteThroughNull()"
    started = rankwatch.start("run", "--debug", "--", PYTHON, "-X", "faulthandler", "-c", script)
    os.kill(int(attach_command(started)[2]), signal.SIGKILL)
    assert started.finish().causes == ["segfault"]


@pytest.mark.usefixtures("may_attach")
def test_a_fault_that_is_repaired_goes_on(rankwatch: Driver) -> None:
    started = rankwatch.start("run", "--debug", "--", "bin/die", "FaultThenRepair")
    visit(rankwatch, started)
    run = started.finish()
    assert (run.status, run.findings) == (0, [])


def test_an_interruption_ends_a_held_process(rankwatch: Driver) -> None:
    started = rankwatch.start("run", "--debug", "--", "bin/die", "WriteThroughNull")
    attach_command(started)
    started.process.send_signal(signal.SIGINT)
    run = started.finish()
    assert run.status == 3
    assert "segfault" in run.causes
    rankwatch.assert_no_process_left()


def test_death_tests_are_not_held(rankwatch: Driver) -> None:
    run = rankwatch.run("--debug", "--filter", "Expects.", "--", "bin/gtest_deaths")
    assert (run.status, len(run.outcomes)) == (0, 2)
