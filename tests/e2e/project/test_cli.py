"""The command line: bad input, what is printed, and what can be done with a run afterwards."""

import json
import re
from xml.etree import ElementTree

import pytest
from cases import FIRST, LAST
from driver import BINARY, PYTEST, REPOSITORY, Driver, Json, Run, has_frame
from terminal import on_terminal

VICTIM = "in_process.py::test_null_write"
ONE_CRASH = ("--", *PYTEST, FIRST, VICTIM, "outcomes.py::test_fails", LAST)
WAITS_AFTER_CRASH = "descendants.py::test_crash_then_awaits_release"


def test_missing_command(rankwatch: Driver) -> None:
    run = rankwatch.run("--", "no-such-program", "--fast")
    assert run.status == 2
    assert "no-such-program" in run.output


def test_missing_suite_file(rankwatch: Driver) -> None:
    run = rankwatch.run("nightly.yaml")
    assert run.status == 2
    assert "nightly.yaml" in run.stderr


def test_mistyped_suite_key(rankwatch: Driver) -> None:
    suite = "entries:\n  - name: a\n    command: [touch, ran]\n    timout: 5s\n"
    rankwatch.write({"suite.yaml": suite})
    run = rankwatch.run("suite.yaml")
    assert run.status == 2
    assert re.search(r"suite\.yaml:4\b.*timout.*timeout", run.stderr, re.DOTALL)
    assert not (rankwatch.directory / "ran").exists()


@pytest.mark.parametrize(
    ("option", "value"),
    [("--timeout", "soon"), ("--ranks", "0"), ("--wireup", "tcp"), ("--witness", "active")],
)
def test_bad_option_value(rankwatch: Driver, option: str, value: str) -> None:
    run = rankwatch.run(option, value, "--", "true")
    assert run.status == 2
    assert option.lstrip("-") in run.stderr


@pytest.mark.parametrize(
    "command",
    [[*PYTEST, "neighbours.py", "-k", "nothing"], ["bin/gtest_shapes", "--gtest_filter=Nothing"]],
    ids=["pytest", "gtest"],
)
def test_no_test_ran(rankwatch: Driver, command: list[str]) -> None:
    run = rankwatch.run("--", *command)
    assert (run.status, run.outcomes, run.findings) == (3, {}, [])
    assert "no test" in run.output.lower()


def test_out_must_be_empty(rankwatch: Driver) -> None:
    folder = rankwatch.directory / "thesis"
    folder.mkdir()
    (folder / "draft.txt").touch()
    run = rankwatch("run", "--out", "thesis", "--", "true")
    assert run.status == 2
    assert "thesis" in run.stderr
    assert [file.name for file in folder.iterdir()] == ["draft.txt"]


def test_suite_entry_runs_in_the_suites_folder_with_its_variables(rankwatch: Driver) -> None:
    suite = """
        name: nightly
        defaults: {env: {GREETING: hello}}
        entries:
          - name: greet
            command: sh -c 'echo "$GREETING" > greeting.txt'
    """
    (rankwatch.directory / "ci").mkdir()
    rankwatch.write({"ci/suite.yaml": suite})
    run = rankwatch.run("ci/suite.yaml")
    assert (run.status, run.report["name"]) == (0, "nightly")
    assert (rankwatch.directory / "ci/greeting.txt").read_text() == "hello\n"


def test_works_with_an_empty_environment(rankwatch: Driver) -> None:
    finding = rankwatch.run("--", *PYTEST, VICTIM, under=["env", "-i"]).finding
    assert has_frame(finding["native_stack"], "WriteThroughNull")
    assert has_frame(finding["python_stack"], "test_null_write")


def test_log_has_plain_lines_with_the_answer(rankwatch: Driver) -> None:
    run = rankwatch.run(*ONE_CRASH)
    assert re.search(
        rf"CRASHED +the test's process crashed with a segmentation fault\n +test +{VICTIM}\n",
        run.output,
    )
    for words in (str(run.finding["pid"]), run.finding["reproduce"], "WriteThroughNull"):
        assert words in run.output
    assert str(run.folder) in run.output
    assert not set("\x1b\r") & set(run.output)


def test_crash_is_shown_while_its_test_still_runs(rankwatch: Driver) -> None:
    started = rankwatch.start("run", "--", *PYTEST, WAITS_AFTER_CRASH)
    started.wait_until(lambda: "WriteThroughNull" in started.output, "the crash was shown")
    rankwatch.write({"release": ""})
    assert started.finish().outcomes == {WAITS_AFTER_CRASH: "crashed"}


def test_terminal_shows_live_progress(rankwatch: Driver) -> None:
    source = """
import os, processes

def test_slow():
    processes.wait_until(lambda: os.path.exists("go"))
"""
    rankwatch.write({"slow.py": source})
    with on_terminal(rankwatch, BINARY, "run", "--", *PYTEST, FIRST, "slow.py") as terminal:
        terminal.expect("test_slow")
        rankwatch.write({"go": ""})
        assert terminal.finish() == 0
        assert re.search(r"\x1b\[\d*[AJK]", terminal.screen), "nothing was redrawn"


def test_show(rankwatch: Driver) -> None:
    run = rankwatch.run(*ONE_CRASH)
    whole = rankwatch("show", run.file("")).stdout
    answer = "the test's process crashed with a segmentation fault"
    assert whole.startswith(f"CRASHED  {answer}\n") and whole.count(answer) == 1
    assert run.stdout.count("segmentation fault") == 2, "once as it happens, and once at the end"
    assert "outcomes.py::test_fails" in whole

    crashed = rankwatch("show", run.file(""), VICTIM).stdout
    assert "WriteThroughNull" in crashed
    assert "faults.cc" in crashed
    assert "the alphabet is" not in crashed

    failed = rankwatch("show", run.file(""), "outcomes.py::test_fails").stdout
    assert "the alphabet is <broken> & odd" in failed
    assert "WriteThroughNull" not in failed

    unknown = rankwatch("show", run.file(""), "no_such_test")
    assert unknown.status == 2
    assert "no_such_test" in unknown.stderr


@pytest.mark.parametrize("subcommand", ["show", "report"])
def test_folder_that_is_no_run(rankwatch: Driver, subcommand: str) -> None:
    (rankwatch.directory / "holiday").mkdir()
    run = rankwatch(subcommand, "holiday")
    assert run.status == 2
    assert "holiday" in run.stderr


def test_report_rebuilds_identical_files(rankwatch: Driver) -> None:
    run = rankwatch.run(*ONE_CRASH)
    files = {run.file("report.json"), run.file("junit.xml"), *run.file("").glob("report.*")}
    before = {file: file.read_bytes() for file in files}
    for file in files:
        file.unlink()
    rankwatch("report", run.file(""))
    assert {file: file.read_bytes() for file in files} == before


def test_killed_run_can_be_reported(rankwatch: Driver) -> None:
    started = rankwatch.start("run", "--", *PYTEST, FIRST, "in_process.py::test_awaits_outsider")
    started.wait_until((rankwatch.directory / "victim.pid").exists, "the second test started")
    started.wait_until(lambda: "PASSED" in started.output, "the first result was shown")
    started.process.kill()
    run = started.finish()
    rankwatch.assert_no_process_left()
    assert ElementTree.parse(run.file("junit.xml")).getroot().tag == "testsuites"

    rankwatch("report", run.file(""))
    assert run.report["complete"] is False
    assert run.report["problems"] != []
    assert run.outcomes[FIRST] == "passed"
    assert run.outcomes["in_process.py::test_awaits_outsider"] != "passed"


def test_demo_gives_one_finding_with_and_without_mpirun(rankwatch: Driver) -> None:
    def essence(run: Run) -> Json:
        keys = ("cause", "test", "outer_tests", "phase", "rank", "signature")
        return {key: run.finding[key] for key in keys} | {"tests": run.outcomes}

    suite = REPOSITORY / "configs/demo.yaml"
    local = rankwatch.run(suite)
    finding = local.finding
    assert (finding["cause"], finding["rank"], len(finding["outer_tests"])) == ("segfault", 1, 1)
    assert finding["native_stack"] and finding["python_stack"] and finding["kv_allocations"]
    assert finding["test"] in local.output
    assert local.status == 1

    assert essence(rankwatch.run(suite, under=["mpirun", "-n", "2"])) == essence(local)


def test_signatures_are_stable_and_tell_bugs_apart(rankwatch: Driver) -> None:
    tests = ["null_write", "stack_overflow", "failed_assert", "exit[0]", "library_exits"]
    ways = ["FaultInMethod", "FaultInLibc", "CallNullPointer", "CallAbort", "FreeTwice"]
    entries = [{"name": way, "command": ["bin/die", way]} for way in ways]
    entries += [{"name": "py", "command": [*PYTEST, *(f"in_process.py::test_{t}" for t in tests)]}]
    rankwatch.write({"suite.yaml": json.dumps({"entries": entries})})

    first, second = (
        {finding["test"]: finding["signature"] for finding in rankwatch.run("suite.yaml").findings}
        for _ in range(2)
    )
    assert first == second
    assert len(set(first.values())) == len(tests) + len(ways)


@pytest.mark.parametrize(
    "arguments",
    [
        ["--", *PYTEST, "neighbours.py", "in_process.py::test_awkward_id"],
        ["--", *PYTEST, "neighbours.py", "descendants.py::test_inner_pytest_faults"],
        ["--ranks", "2", "--", "bin/gtest_deaths", "--gtest_filter=First.*:*RankOne"],
        ["--", "sh", "-c", "exec bin/die 'CallAbort' \"$0\"", "a 'b'"],
    ],
    ids=["awkward_id", "inner_pytest", "gtest_ranks", "command"],
)
def test_reproduce_command_reproduces(rankwatch: Driver, arguments: list[str]) -> None:
    finding = rankwatch.run(*arguments).finding
    assert rankwatch.bare("sh", "-c", finding["reproduce"]).status == 1

    [report] = {file.resolve() for file in rankwatch.directory.rglob("report.json")}
    again = Run(1, "", "", report.parent)
    for key in ("cause", "test", "rank", "signature"):
        assert again.finding[key] == finding[key]
    assert list(again.outcomes.values()) == ["crashed"]
