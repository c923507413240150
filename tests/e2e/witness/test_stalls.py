"""A slow reader, a suspended job or a stalled witness costs no test, and never holds up the end."""

import fcntl
import os
import signal
import time
from pathlib import Path

from driver import BINARY, PYTEST, Driver, Run, Started, wait_until
from terminal import on_terminal

TESTS = """
import os, time, pytest
@pytest.mark.parametrize("number", range(3))
def test_red(number): pytest.fail(("x" * 200 + "\\n") * 20, pytrace=False)
def test_waits():
    with open("pids.part", "w") as pids: print(os.getppid(), os.getpid(), file=pids)
    os.rename("pids.part", "pids")
    while not os.path.exists("go"): time.sleep(0.02)
def test_prints():
    for _ in range(400): os.write(1, (b"y" * 99 + b"\\n") * 1000)
def test_last(): pass
"""


def start_waiting(rankwatch: Driver, *options: str, under: tuple[str, ...] = ()) -> Started:
    rankwatch.write({"waits.py": TESTS})
    started = rankwatch.start("run", *options, under=under)
    rankwatch.wait_for_files(started, "pids", 1)
    return started


def witness_and_worker(rankwatch: Driver) -> list[int]:
    return [int(pid) for pid in (rankwatch.directory / "pids").read_text().split()]


def stop_for(seconds: float, pids: list[int], rankwatch: Driver) -> None:
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    rankwatch.write({"go": ""})
    time.sleep(seconds)
    for pid in pids:
        os.kill(pid, signal.SIGCONT)


def names(run: Run, outcome: str) -> list[str]:
    return [id.partition("::")[2] for id, own in run.outcomes.items() if own == outcome]


def test_a_suspended_job_passes_no_time_limit(rankwatch: Driver) -> None:
    started = start_waiting(rankwatch, "--timeout", "4s", "--", *PYTEST, "waits.py::test_waits")
    stop_for(5, [started.process.pid, *witness_and_worker(rankwatch)], rankwatch)
    assert started.finish().status == 0


def test_a_stopped_coordinator_costs_a_loud_test_nothing(rankwatch: Driver) -> None:
    command = (*PYTEST, "-s", "waits.py", "-k", "not red")
    started = start_waiting(rankwatch, "--timeout", "6s", "--", *command)
    stop_for(8, [started.process.pid], rankwatch)
    run = started.finish()
    assert run.status == 0
    assert sum(log.stat().st_size for log in run.file("output").iterdir()) > 40_000_000


def test_an_unread_stdout_holds_up_neither_tests_nor_a_signal(rankwatch: Driver) -> None:
    os.mkfifo(fifo := rankwatch.directory / "fifo")
    reader = os.open(fifo, os.O_RDONLY | os.O_NONBLOCK)
    fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, 4096)
    rankwatch.write({"go": ""})
    redirect = ("sh", "-c", 'exec "$@" >fifo', "sh")
    started = start_waiting(rankwatch, "--", *PYTEST, "waits.py", under=redirect)
    report = started.folder / "report.json"
    started.wait_until(lambda: '"complete": true' in report.read_text(), "the last report")
    started.process.terminate()
    run = started.finish()
    os.close(reader)
    assert (run.status, len(names(run, "passed"))) == (1, 3)


def test_a_late_reader_gets_all_of_the_output(rankwatch: Driver) -> None:
    rankwatch.write({"waits.py": TESTS.replace("range(3)", "range(40)")})
    script = (
        '"$@" | { until grep -qs \'"complete": true\' out/report.json; do sleep .1; done; cat; }'
    )
    command = (BINARY, "run", "--out", "out", "--", *PYTEST, "waits.py::test_red")
    assert rankwatch.bare("sh", "-c", script, "sh", *command).stdout.endswith("report.html\n")


def test_a_stopped_witness_is_named_and_the_other_tests_run(rankwatch: Driver) -> None:
    started = start_waiting(rankwatch, "--", *PYTEST, "waits.py", "-k", "test_waits or last")
    witness = witness_and_worker(rankwatch)[0]
    wait_until(
        lambda: '"running": true' in (started.folder / "report.json").read_text(), "its start"
    )
    os.kill(witness, signal.SIGSTOP)
    run = started.finish()
    assert (run.status, names(run, "passed")) == (3, ["test_last"])
    assert "witness was stopped" in run.report["problems"][0]["summary"]

    rankwatch.write({"go": ""})
    assert rankwatch("run", "--resume", run.folder).status == 0


def test_sigterm_ends_a_run_whose_witness_is_stalled(rankwatch: Driver) -> None:
    started = start_waiting(rankwatch, "--", *PYTEST, "waits.py::test_waits")
    os.kill(witness_and_worker(rankwatch)[0], signal.SIGSTOP)
    started.process.terminate()
    run = started.finish()
    rankwatch.assert_no_process_left()
    assert run.status == 3
    assert any("after the run was interrupted" in one["summary"] for one in run.report["problems"])


def test_a_test_may_set_the_modes_of_its_terminal(rankwatch: Driver) -> None:
    script = "stty -echo </dev/tty && bash --norc -ic true && echo to the terminal >/dev/tty"
    with on_terminal(
        rankwatch, BINARY, "run", "--out", "out", "--", "sh", "-c", script
    ) as terminal:
        assert terminal.finish() == 0
    (log,) = Path(rankwatch.directory, "out/output").iterdir()
    assert "to the terminal" in log.read_text()


def test_ctrl_z_under_exec_passes_no_time_limit(rankwatch: Driver) -> None:
    rankwatch.write({"waits.py": TESTS})
    started = rankwatch.start("exec", "--timeout", "4s", "--", *PYTEST, "waits.py::test_waits")
    rankwatch.wait_for_files(started, "pids", 1)
    os.killpg(started.process.pid, signal.SIGTSTP)
    time.sleep(5)
    rankwatch.write({"go": ""})
    os.killpg(started.process.pid, signal.SIGCONT)
    assert started.finish().status == 0
