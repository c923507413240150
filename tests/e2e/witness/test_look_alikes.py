"""Ends that look like one cause and are another, or none."""

import os
import uuid
from pathlib import Path

import pytest
from driver import BINARY, PYTEST, PYTHON, Driver, has_frame

OLD_TEXT = "old.cc:7: int main(): Assertion `YESTERDAY' failed.\n"


def run_test(rankwatch: Driver, body: str, *options: str):
    rankwatch.write({"one.py": f"import os, signal, subprocess, sys, time\n{body}\n"})
    return rankwatch.run(*options, "--", *PYTEST, "one.py")


def test_children_that_a_failing_test_has_stopped_are_no_deaths(rankwatch: Driver) -> None:
    body = """
def test_fails():
    subprocess.run(["timeout", "-s", "KILL", "0.1", "sleep", "100"])
    for stop in ["/bin/kill %d", "kill -9 %d", "echo %d | xargs kill", "exec /bin/kill -INT %d"]:
        server = subprocess.Popen(["sleep", "100"])
        subprocess.run(stop % server.pid, shell=True)
        server.wait()
    assert False
"""
    run = run_test(rankwatch, body)
    assert (list(run.outcomes.values()), run.findings) == (["failed"], [])


def test_an_interrupt_that_a_test_survived_explains_no_later_exit(rankwatch: Driver) -> None:
    body = """
def test_exits():
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.raise_signal(signal.SIGINT)
    os._exit(1)
"""
    assert run_test(rankwatch, body).causes == ["early_exit"]


def test_shared_memory_is_cleaned_up_after_a_death(rankwatch: Driver) -> None:
    segment = Path("/dev/shm", f"rankwatch-test-{uuid.uuid4().hex}")
    body = f"""
from multiprocessing.shared_memory import SharedMemory
def test_dies():
    memory = SharedMemory("{segment.name}", create=True, size=4096)
    os.abort()
def test_next():
    SharedMemory("{segment.name}", create=True, size=4096)
"""
    try:
        run = run_test(rankwatch, body)
        assert not segment.exists()
    finally:
        segment.unlink(missing_ok=True)
    assert list(run.outcomes.values()) == ["crashed", "passed"]
    assert run.finding["consequences"] == []


@pytest.mark.parametrize(
    "script",
    [
        f"exec {BINARY} exec --out out -- bin/die CallAbort >>job.log 2>&1",
        f"exec {BINARY} run --out out -- sh -c 'bin/die CallAbort 2>>job.log; false'",
        f"exec {BINARY} run --out out -- {PYTHON} appends.py",
    ],
    ids=["of_exec", "of_a_child", "opened_later"],
)
def test_old_text_of_an_appended_log_is_no_evidence(rankwatch: Driver, script: str) -> None:
    appends = "import os\nlog = open('job.log', 'a')\nos.dup2(log.fileno(), 2)\nos.abort()\n"
    rankwatch.write({"job.log": OLD_TEXT, "appends.py": appends})
    rankwatch.bare("sh", "-c", f"sleep 0.1; {script}")
    report = (rankwatch.directory / "out/report.json").read_text()
    assert '"cause": "abort"' in report
    assert "YESTERDAY" not in report


def test_a_fault_of_a_process_that_is_not_dumpable_is_a_fault(rankwatch: Driver) -> None:
    body = "import ctypes\ndef test_a():\n  ctypes.CDLL(None).prctl(4, 0)\n  ctypes.string_at(0)"
    rankwatch.write({"one.py": body})
    unprivileged = ["setpriv", "--bounding-set=-sys_ptrace"] if os.getuid() == 0 else []
    run = rankwatch.run("--", *PYTEST, "one.py", under=unprivileged)
    assert (run.finding["cause"], run.finding["native_stack"][1:]) == ("segfault", [])


@pytest.mark.parametrize(
    ("script", "causes"),
    [
        ("bin/die CallAbort; false", ["abort"]),
        ("sleep 100 & kill -KILL $!; wait; sleep 100 & kill $!; wait; false", []),
        ("bin/die FaultThenReraise; false", ["segfault"]),
    ],
    ids=["abort", "clean_up", "fault"],
)
def test_senders_are_known_in_a_pid_namespace(
    rankwatch: Driver, script: str, causes: list[str]
) -> None:
    unshare = ["unshare", "--map-root-user", "--pid", "--fork"]
    if rankwatch.bare(*unshare, "true").status != 0:
        pytest.skip("this user cannot make a pid namespace")
    run = rankwatch.run("--", *unshare, "sh", "-c", script)
    assert run.causes == causes
    if causes == ["abort"]:
        assert has_frame(run.finding["native_stack"], "CallAbort")
