"""--retries, --fail-fast, --isolate, --filter, --entry and --rerun-failed."""

import pytest
from driver import PYTEST, Driver, Run
from launchers import write_suite

MOODY = (*PYTEST, "moody.py")
ALL = ("first", "crash", "fail", "last")


def outcomes(run: Run) -> dict[str, str]:
    return {id.removeprefix("moody.py::test_"): outcome for id, outcome in run.outcomes.items()}


def pids(rankwatch: Driver, name: str) -> list[str]:
    file = rankwatch.directory / f"{name}.tries"
    return file.read_text().split() if file.exists() else []


def result(run: Run, name: str) -> dict:
    return next(test for test in run.report["tests"] if test["id"].endswith(name))


def test_red_then_green_is_flaky_and_keeps_its_finding(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = "crash:1,2 fail:1"
    run = rankwatch.run("--retries", "2", "--", *MOODY)
    assert run.status == 0
    assert outcomes(run) == {"first": "passed", "crash": "flaky", "fail": "flaky", "last": "passed"}
    assert [run.finding[key] for key in ("cause", "severity", "attempt")] == [
        "segfault",
        "warning",
        0,
    ]
    assert [len(set(pids(rankwatch, name))) for name in ALL] == [2, 4, 2, 1]
    assert [tried["outcome"] for tried in result(run, "crash")["attempts"]] == ["crashed"] * 2
    assert "words of the test" in result(run, "fail")["attempts"][0]["output"]
    assert [[child.tag for child in case if "flaky" in child.tag] for case in run.junit] == [
        [],
        ["flakyFailure", "flakyFailure"],
        ["flakyFailure"],
        [],
    ]
    before = run.file("report.json").read_bytes()
    assert rankwatch("report", run.folder).status == 0
    assert run.file("report.json").read_bytes() == before


def test_red_on_every_try_stays_red_with_one_finding(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = "crash:1,2,3"
    run = rankwatch.run("--retries", "1", "--", *MOODY)
    assert (run.status, outcomes(run)["crash"], run.finding["severity"]) == (1, "crashed", "error")
    assert len(pids(rankwatch, "crash")) == 2
    assert len(result(run, "crash")["attempts"]) == 1


def test_a_gang_is_retried_together(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = "crash:1"
    run = rankwatch.run("--ranks", "2", "--retries", "1", "--filter", "crash", "--", *MOODY)
    assert (run.status, outcomes(run), run.finding["rank"]) == (0, {"crash": "flaky"}, 1)


def test_pytests_exitfirst_goes_on_after_a_flaky_test(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = "first:1 fail:1,2"
    run = rankwatch.run("--retries", "1", "--", *MOODY, "-x")
    assert outcomes(run) == {
        "first": "flaky",
        "crash": "passed",
        "fail": "failed",
        "last": "not_run",
    }


def test_ids_that_are_new_in_each_process_are_retried(rankwatch: Driver) -> None:
    rankwatch.environment["FATAL"] = "2"
    run = rankwatch.run("--retries", "1", "--", *PYTEST, "resumed.py::test_random_id")
    started = (rankwatch.directory / "started.txt").read_text().splitlines()
    assert [line.split()[0] for line in started] == list("012234")
    assert list(run.outcomes.values()) == ["passed", "passed", "crashed", "passed", "passed"]


def test_commands_and_googletest_are_retried(rankwatch: Driver) -> None:
    suite = write_suite(
        rankwatch,
        once={"command": ["sh", "-c", "test -e tried || { touch tried; exit 1; }"], "retries": 3},
        gtest={"command": ["bin/gtest_deaths", "--gtest_filter=*.OfAbort:Last.*"], "retries": 2},
    )
    run = rankwatch.run(suite)
    assert run.outcomes == {"once": "flaky", "Dies.OfAbort": "crashed", "Last.Passes": "passed"}
    assert [len(test["attempts"]) for test in run.report["tests"]] == [1, 2, 0]


@pytest.mark.parametrize("name, outcome", [("crash", "crashed"), ("fail", "failed")])
def test_fail_fast_starts_nothing_after_a_red_test(rankwatch: Driver, name, outcome) -> None:
    rankwatch.environment["MOODS"] = f"{name}:1"
    suite = write_suite(rankwatch, moody={"command": MOODY}, later={"command": ["touch", "later"]})
    run = rankwatch.run("--fail-fast", suite)
    assert (run.status, run.report["complete"]) == (1, True)
    assert [outcomes(run)[test] for test in (name, "last", "later")] == [
        outcome,
        "not_run",
        "not_run",
    ]
    assert pids(rankwatch, "last") == []
    assert "--fail-fast" in result(run, "later")["message"]

    rest = rankwatch.run("--rerun-failed", run.folder)
    assert rest.status == 0
    assert list(outcomes(rest)) == [*ALL[ALL.index(name) :], "later"]


def test_fail_fast_lets_a_retry_decide(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = "crash:1"
    run = rankwatch.run("--fail-fast", "--retries", "1", "--", *MOODY)
    assert (run.status, outcomes(run)["last"]) == (0, "passed")


def test_isolate_gives_each_test_a_process(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = "crash:1"
    run = rankwatch.run("--isolate", "--", *MOODY)
    assert list(outcomes(run).values()) == ["passed", "crashed", "passed", "passed"]
    assert len({pid for name in ALL for pid in pids(rankwatch, name)}) == 4

    run = rankwatch.run("--isolate", "--filter", "Named.", "--", "bin/gtest_shapes")
    assert len(run.outcomes) == len(list(run.file("output").iterdir())) == 2


def test_filter_takes_brackets_as_they_are(rankwatch: Driver) -> None:
    rankwatch.environment["FATAL"] = ""
    suite = write_suite(
        rankwatch,
        python={"command": [*PYTEST, "resumed.py"]},
        gtest={"command": ["bin/gtest_shapes"]},
        none={"command": ["bin/gtest_deaths"]},
        plain={"command": ["false"]},
    )
    run = rankwatch.run("--filter", "fixed_id[3]", "--filter", "Plain.P*s", suite)
    assert run.status == 0
    assert list(run.outcomes) == ["resumed.py::test_fixed_id[3]", "Plain.Passes"]

    nothing = rankwatch.run("--filter", "no such test", "--entry", "gtest", suite)
    assert nothing.status == 3
    assert "--filter selects none" in nothing.output
    typo = rankwatch("run", "--entry", "gtset", suite)
    assert typo.status == 2
    assert "did you mean 'gtest'" in typo.stderr


def test_rerun_failed_runs_the_red_tests_alone(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = "crash:1 fail:1,2"
    first = rankwatch.run("--", *MOODY)
    second = rankwatch.run("--rerun-failed", first.folder, "--", *MOODY, "-q")
    assert (second.status, outcomes(second)) == (1, {"crash": "passed", "fail": "failed"})
    third = rankwatch.run("--rerun-failed", second.folder)
    assert (third.status, outcomes(third)) == (0, {"fail": "passed"})
    fourth = rankwatch.run("--rerun-failed", third.folder)
    assert (fourth.status, fourth.outcomes, fourth.report["complete"]) == (0, {}, True)


def test_rerun_failed_runs_a_file_that_failed_in_collection(rankwatch: Driver) -> None:
    rankwatch.write({"broken.py": "import absent\ndef test_it(): pass\n"})
    first = rankwatch.run("--", *MOODY, "broken.py")
    rankwatch.write({"absent.py": ""})
    second = rankwatch.run("--rerun-failed", first.folder)
    assert second.status == 0
    assert sorted(outcomes(second)) == sorted([*ALL, "broken.py::test_it"])


def test_what_a_forgiven_failure_held_back_still_runs(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = "fail:1"
    rankwatch.write(
        {
            "broken.py": "import absent\n",
            "later.py": "def test_it(): assert 0\n",
            "waives.txt": "broken.py XFAIL\n",
        }
    )
    command = " ".join(PYTEST)
    script = f"{command} --stepwise moody.py broken.py && {command} later.py"
    options = ("--framework", "pytest", "--retries", "1", "--waives", "waives.txt")
    run = rankwatch.run(*options, "--", "sh", "-c", script)
    assert (run.status, run.outcomes["later.py::test_it"]) == (1, "failed")
    assert [outcomes(run)[test] for test in ("broken.py", "fail", "last")] == [
        "waived",
        "flaky",
        "passed",
    ]


def test_isolate_leaves_xdist_alone(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = ""
    run = rankwatch.run("--isolate", "--", *MOODY, "-n", "1")
    assert (run.status, list(run.outcomes.values())) == (0, ["passed"] * 4)


ORDERED = """
import os, pytest
state = []
@pytest.fixture(scope="session")
def engine():
    yield
    os.abort()
def test_pollutes(): state.append(1)
def test_victim():
    if state: os.abort()
def test_uses_engine(engine): pass
def test_last(): pass
"""


def test_a_death_that_needs_earlier_tests_is_not_flaky(rankwatch: Driver) -> None:
    rankwatch.write({"ordered.py": ORDERED})
    run = rankwatch.run("--retries", "1", "--", *PYTEST, "ordered.py")
    assert (run.status, list(run.outcomes.values())) == (1, ["passed", "crashed"] * 2)
    assert [finding["phase"] for finding in run.findings] == ["call", "teardown"]
    for finding in run.findings:
        assert finding["reproduce"].endswith(" ordered.py")
        assert any("passed alone" in line for line in finding["evidence"])
