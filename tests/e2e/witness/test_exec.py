"""`rankwatch exec` watches a command that behaves as if nobody did."""

import os
import signal
import time
from collections.abc import Iterator
from pathlib import Path

import pytest
from cases import FIRST, LAST, SHORT_LIMIT
from driver import PYTEST, PYTHON, Driver, has_frame, wait_until
from terminal import Terminal, on_terminal


@pytest.mark.parametrize("witness", ["trace", "passive"])
@pytest.mark.parametrize("status", [0, 1, 42])
def test_streams_and_status_are_the_commands(rankwatch: Driver, status: int, witness: str) -> None:
    script = f"tr a-z A-Z; printf 'no newline' >&2; exit {status}"
    run = rankwatch.exec("--witness", witness, "--", "sh", "-c", script, stdin=b"one\0two\r\n")
    assert (run.status, run.stdout, run.stderr) == (status, "ONE\0TWO\r\n", "no newline")
    assert run.findings == []
    rankwatch.assert_no_process_left()


def test_streams_that_share_a_pipe_keep_their_order(rankwatch: Driver) -> None:
    inner = "for i in $(seq 200); do echo $i; echo $i. >&2; done"
    run = rankwatch.bare("sh", "-c", 'rankwatch exec -- sh -c "$0" 2>&1 | cat', inner)
    assert run.stdout == "".join(f"{number}\n{number}.\n" for number in range(1, 201))


def test_further_descriptors_are_inherited(rankwatch: Driver) -> None:
    run = rankwatch.bare("sh", "-c", "rankwatch exec -- sh -c 'echo seven >&7' 7>&1")
    assert (run.status, run.output) == (0, "seven\n")


def test_closed_pipe_ends_the_command_quietly(rankwatch: Driver) -> None:
    script = "rankwatch exec -- yes | head -n 1; echo ${PIPESTATUS[0]}"
    run = rankwatch.bare("bash", "-c", script)
    assert (run.stdout, run.stderr) == ("y\n141\n", "")


@pytest.mark.parametrize(
    ("function", "number", "cause"),
    [("WriteThroughNull", signal.SIGSEGV, "segfault"), ("CallAbort", signal.SIGABRT, "abort")],
)
def test_death_is_explained_on_stderr(
    rankwatch: Driver, function: str, number: int, cause: str
) -> None:
    run = rankwatch.exec("--", "bin/die", function)
    assert (run.status, run.causes, run.stdout) == (128 + number, [cause], "")
    assert function in run.stderr


def test_error_finding_turns_0_into_1(rankwatch: Driver) -> None:
    run = rankwatch.exec("--", "bin/die", "FaultThenExitZero")
    assert (run.status, run.finding["cause"], run.finding["severity"]) == (1, "segfault", "error")


def test_other_statuses_survive_a_finding(rankwatch: Driver) -> None:
    run = rankwatch.exec("--", "sh", "-c", "bin/die WriteThroughNull; exit 9")
    assert (run.status, run.causes) == (9, ["segfault"])


def test_pytest_is_seen_but_never_restarted(rankwatch: Driver) -> None:
    victim = "in_process.py::test_null_write"
    run = rankwatch.exec("--", *PYTEST, FIRST, victim, LAST)
    assert run.outcomes == {FIRST: "passed", victim: "crashed", LAST: "not_run"}
    assert (run.status, run.finding["test"]) == (128 + signal.SIGSEGV, victim)


def test_timeout_explains_and_ends_a_hang(rankwatch: Driver) -> None:
    run = rankwatch.exec(*SHORT_LIMIT, "--", "bin/die", "WaitForMutex")
    assert run.causes == ["hang"]
    assert has_frame(run.finding["native_stack"], "KeepMutex")
    assert run.status != 0
    rankwatch.assert_no_process_left()


@pytest.mark.parametrize(
    ("name", "last"), [("SIGINT", "SIGTERM"), ("SIGHUP", "SIGTERM"), ("SIGTERM", "SIGHUP")]
)
def test_signal_to_rankwatch_reaches_the_command_once(
    rankwatch: Driver, name: str, last: str
) -> None:
    command = [PYTHON, "count_signals.py", last]
    started = rankwatch.start("exec", "--", *command, under=["env", "--default-signal"])
    started.wait_until(lambda: "listening" in started.output, "the command was ready")
    started.process.send_signal(signal.Signals[name])
    started.wait_until(lambda: name in started.output, "the signal arrived")
    started.process.send_signal(signal.Signals[last])
    run = started.finish()
    assert (run.status, run.output) == (0, f"listening\ngot {name}\ngot {last}\n")


def test_daemon_is_named_and_keeps_working(rankwatch: Driver) -> None:
    # Through a pipe, which nothing of rankwatch's may hold open while the daemon lives.
    under = ["bash", "-o", "pipefail", "-c", '"$@" 2>&1 | cat', "bash"]
    run = rankwatch.exec("--", PYTHON, "daemon.py", under=under)
    finding = run.finding
    assert (run.status, finding["cause"], finding["severity"]) == (0, "leaked_process", "warning")
    assert finding["pid"] == int((rankwatch.directory / "daemon.pid").read_text())
    assert "daemon.py" in run.output

    rankwatch.write({"release": ""})
    result = rankwatch.directory / "daemon.result"
    wait_until(result.exists, "the daemon to kill its child")
    assert result.read_text() == str(-signal.SIGKILL.value)
    rankwatch.assert_no_process_left()


@pytest.fixture
def shell(rankwatch: Driver) -> Iterator[Terminal]:
    with on_terminal(rankwatch, "bash", "--norc", "--noprofile", "--noediting", "-i") as terminal:
        terminal.expect("prompt> ")
        yield terminal


def last_status(shell: Terminal) -> int:
    shell.expect("prompt> ")
    shell.type("echo status=$?.\n")
    status = int(shell.expect(r"status=(\d+)\.")[1])
    shell.expect("prompt> ")
    return status


def start_cat(shell: Terminal) -> int:
    """Returns its pid once it is known to read from the terminal."""
    shell.type("rankwatch exec -- sh -c 'echo pid=$$.; exec cat'\n")
    pid = int(shell.expect(r"pid=(\d+)\.")[1])
    shell.type("ping\n")
    shell.expect("ping")
    return pid


def test_command_keeps_the_terminal(shell: Terminal) -> None:
    script = "test -t 0 && test -t 1 && test -t 2 && stty size </dev/tty"
    shell.type(f"rankwatch exec -- sh -c '{script}'\n")
    assert last_status(shell) == 0
    assert "prompt> 40 160\r\nprompt> " in shell.screen


def test_ctrl_c_ends_the_command(shell: Terminal, rankwatch: Driver) -> None:
    pid = start_cat(shell)
    shell.type("\x03")
    assert last_status(shell) == 128 + signal.SIGINT
    assert pid not in rankwatch.processes()


def test_ctrl_c_arrives_once(shell: Terminal) -> None:
    shell.type(f"rankwatch exec -- {PYTHON} count_signals.py SIGTERM\n")
    shell.expect("listening")
    shell.type("\x03")
    shell.expect("got SIGINT")
    os.kill(shell.foreground_group(), signal.SIGTERM)
    assert last_status(shell) == 0
    assert shell.screen.count("got SIGINT") == 1


def test_group_signal_arrives_once_although_exec_is_late(rankwatch: Driver) -> None:
    started = rankwatch.start("exec", "--", PYTHON, "count_signals.py", "SIGTERM")
    started.wait_until(lambda: "listening" in started.output, "the command listened")
    started.process.send_signal(signal.SIGSTOP)
    os.killpg(started.process.pid, signal.SIGINT)
    started.wait_until(lambda: "got SIGINT" in started.output, "the signal arrived")
    time.sleep(1.5)
    started.process.send_signal(signal.SIGCONT)
    time.sleep(0.5)  # A second SIGINT would be lost behind SIGTERM.
    started.process.terminate()
    assert started.finish().stdout.count("got SIGINT") == 1


def test_ctrl_z_stops_the_command_and_fg_resumes_it(shell: Terminal) -> None:
    stat = Path(f"/proc/{start_cat(shell)}/stat")
    for _ in range(2):
        shell.type("\x1a")
        shell.expect("Stopped")
        assert last_status(shell) == 128 + signal.SIGTSTP
        wait_until(lambda: stat.read_text().split()[2] in "Tt", "the command to stop")

        shell.type("fg\n")
        shell.expect("exec cat")
        shell.type("pong\n")
        shell.expect("pong")
    shell.type("\x04")
    assert last_status(shell) == 0


def test_signal_that_was_survived_hides_no_later_death(rankwatch: Driver) -> None:
    script = """import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
print("ready", flush=True)
signal.sigwait([signal.SIGTERM])
os.abort()"""
    started = rankwatch.start("exec", "--", PYTHON, "-c", script)
    started.wait_until(lambda: "ready" in started.output, "the command was ready")
    started.process.terminate()
    run = started.finish()
    assert (run.causes, run.status) == (["abort"], 128 + signal.SIGABRT)


def test_command_that_is_stopped_and_continued_alone_ends(rankwatch: Driver) -> None:
    waker = (
        'until grep -q ") [Tt] " /proc/$$/stat; do :; done; while kill -CONT $$; do sleep 0.1; done'
    )
    run = rankwatch.exec("--", "sh", "-c", f"({waker}) 2>/dev/null & kill -STOP $$; echo resumed")
    assert (run.status, run.stdout) == (0, "resumed\n")


def test_ranks_may_watch_one_command_after_another(rankwatch: Driver) -> None:
    script = "rankwatch exec -- echo one && rankwatch exec -- echo two"
    run = rankwatch.bare("mpirun", "-n", "2", "sh", "-c", script)
    assert (run.status, sorted(run.stdout.split())) == (0, ["one", "one", "two", "two"])
    assert len(list(rankwatch.directory.glob("rankwatch-runs/*/report.json"))) == 2


def test_loss_of_the_witness_is_no_bad_input(rankwatch: Driver) -> None:
    run = rankwatch.exec("--", "sh", "-c", "kill -KILL $PPID; sleep 600")
    assert run.status == 3
    assert "witness died of SIGKILL" in run.stderr


def test_failed_start_leaves_no_folder(rankwatch: Driver) -> None:
    program = rankwatch.directory / "program"
    program.write_text("#!relative/interpreter\n")
    program.chmod(0o755)
    assert rankwatch("exec", "--", program).status == 2
    assert list(rankwatch.directory.glob("rankwatch-runs/*")) == []
