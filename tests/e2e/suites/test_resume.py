"""`rankwatch run --resume` carries on after a kill."""

import signal

import pytest
import steady_suite
from driver import PYTEST, Driver, Run
from launchers import noting, write_suite
from steady_suite import TESTS_PER_PART, long_test, not_passed, resume, starts


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_resume_runs_what_is_left(rankwatch: Driver, name: str) -> None:
    crash = {"command": ["bin/die", "WriteThroughNull"]}
    suite = write_suite(rankwatch, crash=crash, a=steady_suite.entry("a"), last=noting("last"))
    started = rankwatch.start("run", suite)
    started.wait_until(lambda: len(starts(rankwatch, "a")) == TESTS_PER_PART, "the long test ran")
    # A lone agent promises to keep only the results that it has shown.
    started.wait_until(lambda: "test_short[a-9]" in started.output, "the last result was shown")
    started.process.send_signal(signal.Signals[name])
    started.finish()
    rankwatch.assert_no_process_left()

    steady_suite.release(rankwatch)
    [journal] = started.folder.glob("journals/*.journal")
    with journal.open("ab") as cut_off:
        cut_off.write(b"RWJ\n\x40")
    run = resume(rankwatch, started.folder)
    assert (run.status, run.report["complete"]) == (1, True)
    assert (not_passed(run), len(run.outcomes)) == ({"crash": "crashed"}, TESTS_PER_PART + 2)
    assert [found["cause"] for found in run.findings if found["severity"] == "error"] == [
        "segfault"
    ]
    assert [test for test, _ in starts(rankwatch, "a")[TESTS_PER_PART:]] == [long_test("a")]

    before = run.file("report.json").read_bytes()
    assert rankwatch("report", run.folder).status == 0
    assert run.file("report.json").read_bytes() == before


AT_EXIT = """
import atexit, os, time

def linger():
    open("exiting", "w").close()
    while not os.path.exists("resumed"):
        time.sleep(0.01)

def test_a():
    if os.path.exists("fail_once"):
        os.remove("fail_once")
        assert False
    atexit.register({})
    atexit.register(linger)

def test_b():
    pass
"""


def resumed_after_a_cut_exit(rankwatch: Driver, then: str, *options: str, kill="SIGTERM") -> Run:
    def passed() -> bool:
        outcomes = steady_suite.so_far(started).outcomes
        last = "at_exit.py::test_a" if options else "at_exit.py::test_b"
        return outcomes.get(last) in ("passed", "flaky")

    rankwatch.write({"at_exit.py": AT_EXIT.format(then)})
    started = rankwatch.start("run", *options, "--", *PYTEST, "at_exit.py")
    started.wait_until((rankwatch.directory / "exiting").exists, "the worker began to exit")
    started.wait_until(passed, "the last result was in the report")
    started.process.send_signal(signal.Signals[kill])
    started.finish()
    rankwatch.assert_no_process_left()
    rankwatch.write({"resumed": ""})
    return resume(rankwatch, started.folder)


@pytest.mark.parametrize("kill", ["SIGKILL", "SIGTERM"])
@pytest.mark.parametrize(("then", "status"), [("os.abort", 1), ("os._exit, 23", 1), ("int", 0)])
def test_resume_sees_an_exit_that_was_cut_short(rankwatch: Driver, kill, then, status) -> None:
    assert resumed_after_a_cut_exit(rankwatch, then, kill=kill).status == status


@pytest.mark.parametrize("option", ["--isolate", "--retries=1"])
@pytest.mark.parametrize(("then", "status"), [("os.abort", 1), ("int", 0)])
def test_resume_sees_the_exit_of_a_lone_test(rankwatch: Driver, option, then, status) -> None:
    if option != "--isolate":
        rankwatch.write({"fail_once": ""})
    assert resumed_after_a_cut_exit(rankwatch, then, option).status == status


def test_resume_of_a_finished_run_runs_nothing(rankwatch: Driver) -> None:
    run = rankwatch.run(write_suite(rankwatch, once=noting("once")))
    assert rankwatch("run", "--resume", run.folder).status == 0
    assert (rankwatch.directory / "order.txt").read_text() == "once\n"


def test_resume_refuses_a_run_that_goes_on(rankwatch: Driver) -> None:
    started = rankwatch.start("run", write_suite(rankwatch, a=steady_suite.entry("a")))
    started.wait_until(lambda: starts(rankwatch, "a"), "a test ran")
    assert rankwatch("run", "--resume", started.folder).status == 2
    steady_suite.release(rankwatch)
    assert started.finish().status == 0


def test_resume_refuses_what_it_cannot_carry_on(rankwatch: Driver) -> None:
    watched = rankwatch.exec("--", "true")
    assert rankwatch("run", "--resume", watched.folder).status == 2
    assert rankwatch("run", "--resume", rankwatch.directory).status == 2
    folder = rankwatch.run("--", "true").folder
    assert rankwatch("run", "--resume", folder, "--", "false").status == 2
    assert rankwatch("run", "--resume", folder, "--timeout", "1s").status == 2
    assert rankwatch("run", "--resume", folder, "--", "true").status == 0
