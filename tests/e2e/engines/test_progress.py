"""Telling slow from stuck, and what a run shows while it lasts and when it is ended."""

import signal

import pytest
from driver import BINARY, PYTEST, PYTHON, Driver, has_frame

STALL = ("--stall-timeout", "1.5s")
STUCK = """
import threading
def wait_for_engine():
    print("loading shard 3/4", flush=True)
    open("started", "w").close()
    threading.Event().wait()
def test_stuck():
    wait_for_engine()
def test_next():
    pass
"""


def test_a_stall_timeout_ends_only_the_tests_that_wait(rankwatch: Driver) -> None:
    run = rankwatch.run(*STALL, "--jobs", "3", "--", *PYTEST, "working.py")
    assert run.outcomes == {
        test: "passed" if "works" in test else "timed_out" for test in run.outcomes
    }
    assert {(one["cause"], one["progress"]) for one in run.findings} == {("hang", "none")}
    assert all("--stall-timeout 1.5s" in finding["reproduce"] for finding in run.findings)


def test_a_time_limit_tells_slow_from_stuck(rankwatch: Driver) -> None:
    rankwatch.environment["SLOW_S"] = "600"
    run = rankwatch.run("--timeout", "3s", "--", *PYTEST, "working.py", "-k", "printing or says")
    assert [finding["progress"] for finding in run.findings] == ["working", "none"]
    assert run.findings[1]["last_output"].count("waiting for the server") == 1


@pytest.mark.parametrize("verb", ["run", "exec"])
def test_ranks_stall_only_together(rankwatch: Driver, verb: str, x86: None) -> None:
    command = ("--", *PYTEST, "mpi_progress.py")
    if verb == "run":
        run = rankwatch.run(*STALL, "--ranks", "2", "--wireup", "mpi", *command)
    else:
        run = rankwatch.exec(*STALL, *command, under=["mpirun", "-n", "2"])
    assert list(run.outcomes.values()) == ["passed", "passed", "timed_out"]
    assert (run.finding["rank"], run.finding["progress"]) == (1, "none")


def test_the_start_up_limit_is_an_option(rankwatch: Driver) -> None:
    rankwatch.write({"slow.py": "import time\ntime.sleep(600)\n"})
    finding = rankwatch.run("--startup-timeout", "3s", "--", *PYTEST, "slow.py").finding
    assert (finding["cause"], finding["phase"]) == ("hang", "collection")


def assert_has_the_stuck_test(run) -> None:
    stuck, following = run.report["tests"]
    assert (run.status, stuck["outcome"], following["outcome"]) == (3, "not_run", "not_run")
    assert has_frame(stuck["stacks"][0]["python_stack"], "wait_for_engine")
    assert stuck["output"] == "loading shard 3/4\n"
    assert has_frame(run.finding["python_stack"], "wait_for_engine")
    case = run.junit[0]
    assert "wait_for_engine" in case.find("skipped").text
    assert "loading shard" in case.find("system-out").text


def test_sigterm_leaves_the_stacks_of_running_tests(rankwatch: Driver) -> None:
    rankwatch.write({"stuck.py": STUCK})
    started = rankwatch.start("run", "--", *PYTEST, "stuck.py")
    rankwatch.wait_for_files(started, "started", 1)
    started.process.send_signal(signal.SIGTERM)
    assert_has_the_stuck_test(started.finish())


def test_a_deadline_leaves_them_too_and_the_run_can_be_resumed(rankwatch: Driver) -> None:
    rankwatch.write({"stuck.py": STUCK})
    run = rankwatch.run("--deadline", "8s", "--", *PYTEST, "stuck.py")
    assert_has_the_stuck_test(run)
    assert "--deadline of 8 s" in run.finding["summary"]
    rankwatch.write({"stuck.py": STUCK.replace("threading.Event().wait()", "pass")})
    assert rankwatch.bare(BINARY, "run", "--deadline", "1h", "--resume", run.folder).status == 0


def test_output_is_streamed_while_a_test_runs_with_no_secret(rankwatch: Driver) -> None:
    rankwatch.environment["HF_TOKEN"] = secret = "hf_" + "a1B2c3D4e5" * 4
    script = STUCK.replace('"loading', '"\\x1b[2J" + os.environ["HF_TOKEN"], "loading')
    rankwatch.write({"stuck.py": "import os" + script})
    started = rankwatch.start("run", "--stream", "--", *PYTEST, "stuck.py")
    started.wait_until(lambda: "loading shard 3/4" in started.output, "the test's line")
    assert secret not in started.output and "\x1b" not in started.output


def test_a_log_tells_of_a_long_test_and_of_the_death_that_stalled_it(rankwatch: Driver) -> None:
    started = rankwatch.start("run", "--", PYTHON, "toy_engine.py", "stays")
    started.wait_until(lambda: "the test runs on" in started.output, "the finding")
    assert "raised ValueError: size mismatch" in started.output
    [first, *_] = [line for line in started.output.splitlines() if line.startswith("RUNNING")]
    assert "toy_engine.py stays (3" in first and "stalled for" in first
    assert started.process.poll() is None
