"""The run folders of every earlier version open whole. None of them may ever be changed.

Each folder of tests/stored_runs has journals, and the report that its own version made of them.
record.sh there adds those of a version. The two named after a format came from
`rankwatch run --ranks 3 --timeout 3s -- python3 -m pytest -p no:cacheprovider test_stored.py`.
"""

import json
import shutil
from pathlib import Path

import pytest
from driver import REPOSITORY, Driver, Json, Run, junit_cases, junit_outcome

RUNS = sorted(folder.parent for folder in (REPOSITORY / "tests/stored_runs").glob("*/journals"))
each_run = pytest.mark.parametrize("stored", RUNS, ids=lambda folder: folder.name)

# What a better rule may word anew. All else is fact.
WORDING = {"summary", "evidence", "message", "action", "notes", "reproduce"}


def facts(new, old):
    """`new` without its wording, and without the fields that `old` did not have yet."""
    if isinstance(old, dict):
        return {key: facts(new[key], old[key]) for key in old.keys() - WORDING}
    if isinstance(old, list):
        return [facts(*pair) for pair in zip(new, old, strict=True)]
    return new


def report_of(folder: Path) -> Json:
    return json.loads((folder / "report.json").read_text())


def copy_of(rankwatch: Driver, stored: Path) -> Path:
    return shutil.copytree(stored, rankwatch.directory / "run")


def quietly(run: Run, status: int = 0) -> str:
    assert (run.status, run.stderr) == (status, "")
    return run.stdout


@each_run
def test_the_reports_are_rebuilt_as_they_were(rankwatch: Driver, stored: Path) -> None:
    run, then = copy_of(rankwatch, stored), report_of(stored)
    quietly(rankwatch("report", run))
    assert (then["complete"], len(then["findings"]) > 0) == (True, True)
    assert facts(report_of(run), then) == facts(then, then)
    assert all(test["id"] in (run / "report.html").read_text() for test in then["tests"])
    if (stored / "junit.xml").exists():
        old, new = (junit_cases(folder / "junit.xml") for folder in (stored, run))
        assert [(case.get("name"), junit_outcome(case)) for case in new] == [
            (case.get("name"), junit_outcome(case)) for case in old
        ]


@each_run
def test_the_reading_commands_open_it(rankwatch: Driver, stored: Path) -> None:
    then = report_of(stored)
    whole = quietly(rankwatch("show", stored))
    for finding in then["findings"]:
        assert finding["test"] in whole
        assert finding["cause"] in quietly(rankwatch("show", stored, finding["test"]))
    compared = json.loads(quietly(rankwatch("compare", "--json", stored / "report.json", stored)))
    assert {test["change"] for test in compared["tests"]} <= {"old_failure", "flaky"}
    audit = json.loads(quietly(rankwatch("waivers", "--json", stored)))
    assert len(audit["lines"]) == len(then.get("waivers", []))
    quietly(rankwatch("run", "--dry-run", "--durations", stored, "--", "true"))


@pytest.mark.parametrize(
    "stored", [run for run in RUNS if "exec" not in run.name], ids=lambda folder: folder.name
)
def test_its_plan_is_taken_up_again(rankwatch: Driver, stored: Path) -> None:
    run, then = copy_of(rankwatch, stored), report_of(stored)
    red = ("failed", "crashed", "timed_out")
    again = json.loads(quietly(rankwatch("run", "--dry-run", "--json", "--rerun-failed", run)))
    assert {entry["name"] for entry in again["entries"]} == {
        test["entry"] for test in then["tests"] if test["outcome"] in red
    }
    quietly(rankwatch("run", "--resume", run), status=1)
    # Requirements are held against the nodes of today.
    ran = [test for test in then["tests"] if test["outcome"] != "skipped"]
    assert facts(report_of(run)["tests"][: len(ran)], ran) == facts(ran, ran)
