"""Tests that share an engine which dies."""

import json

import pytest
from driver import PYTEST, Driver, Run

MIDWAY = ("--", *PYTEST, "sharing.py::TestMidway")
AFTER = [f"sharing.py::TestMidway::test_after[{number}]" for number in range(3)]


def followers(run: Run) -> list[str]:
    return [test["id"] for test in run.report["tests"] if test["follows"]]


def starts(rankwatch: Driver) -> int:
    return len((rankwatch.directory / "starts").read_text().splitlines())


@pytest.mark.parametrize("how, cause", [("crash", "segfault"), ("raise", "python_exception")])
def test_later_failures_fold_under_the_death(rankwatch: Driver, how: str, cause: str) -> None:
    rankwatch.environment["REQUEST"] = how
    run = rankwatch.run(*MIDWAY)
    finding = run.finding
    assert (finding["cause"], finding["test"].split("::")[-1]) == (cause, "test_kills_it")
    assert followers(run) == finding["followers"] == AFTER
    assert {test["follows"] for test in run.report["tests"]} == {"", finding["signature"]}
    assert run.stdout.count("test_after[2]") == 1, "its one line, with no account of its own"
    assert "test_kills_it and 3 followers" in run.stdout
    assert [case.find("failure").get("type") for case in run.junit[2:5]] == [cause] * 3
    assert "Tests that follow from it" in run.file("report.html").read_text()
    assert cause in rankwatch("show", run.folder, "test_after[1]").stdout


def test_a_death_under_a_passing_test_belongs_to_the_first_that_fails(rankwatch: Driver) -> None:
    rankwatch.environment |= {"REQUEST": "crash", "UNSEEN": "1"}
    run = rankwatch.run(*MIDWAY)
    assert (run.finding["severity"], run.finding["test"]) == ("error", AFTER[0])
    assert followers(run) == AFTER[1:]


def test_followers_are_retried_together_behind_a_fresh_engine(rankwatch: Driver) -> None:
    rankwatch.environment["REQUEST"] = "crash"
    run = rankwatch.run("--retries", "1", *MIDWAY)
    assert list(run.outcomes.values()) == ["passed", "crashed", *["flaky"] * 3, "failed"]
    assert starts(rankwatch) == 3, "the first launch, the crash alone, and its followers"


def test_followers_of_a_waived_death_are_run_again(rankwatch: Driver) -> None:
    rankwatch.environment["REQUEST"] = "crash"
    selection = (*MIDWAY, "-k", "not apart")
    rankwatch.write({"waives.txt": rankwatch.run(*selection).finding["waive"]})
    run = rankwatch.run("--waives", "waives.txt", *selection)
    assert (list(run.outcomes.values()), run.status) == (["passed", "waived", *["passed"] * 3], 0)


def test_a_fixture_that_dies_twice_is_given_up_for_its_parameter(rankwatch: Driver) -> None:
    run = rankwatch.run("--stall-timeout", "1s", "--", *PYTEST, "sharing.py::TestStartUp")
    broken = [outcome for test, outcome in run.outcomes.items() if "broken" in test]
    sound = [outcome for test, outcome in run.outcomes.items() if "sound" in test]
    assert (broken, sound) == (["crashed"] * 2 + ["not_run"] * 3, ["passed"] * 5)
    assert (run.status, run.report["complete"], starts(rankwatch)) == (1, True, 3)
    assert followers(run) == run.findings[0]["followers"]
    assert len(followers(run)) == 3
    again = rankwatch("run", "--dry-run", "--json", "--rerun-failed", run.folder)
    assert len(json.loads(again.stdout)["entries"]) == 1
