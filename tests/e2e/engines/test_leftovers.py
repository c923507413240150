"""What tests leave behind, whom it strikes, and the search for a polluter."""

import json
import os
import shlex
import socket
from collections.abc import Iterator
from pathlib import Path

import pytest
from driver import PYTEST, Driver, Json, Run

LEAVING = ("--", *PYTEST, "leaving.py", "-k", "not Strikes and not Apart")
LEFT = {
    "fixture_leaves_a_server": ["port", "process"],
    "leaves_a_server": ["port", "process"],
    "leaves_a_segment": ["shared_memory"],
    "leaves_a_listener_and_a_thread": ["port", "thread"],
}


@pytest.fixture
def segment(rankwatch: Driver) -> Iterator[Path]:
    path = Path("/dev/shm", f"rankwatch-test-{os.getpid()}")
    with socket.create_server(("127.0.0.1", 0)) as stranger:
        port = str(stranger.getsockname()[1])
        rankwatch.environment |= {"SEGMENT": path.name, "STRANGERS_PORT": port}
        yield path
    path.unlink(missing_ok=True)


def results_of(run: Run) -> dict[str, Json]:
    return {test["id"].split("::test_")[-1]: test for test in run.report["tests"]}


def kinds_left(run: Run) -> dict[str, list[str]]:
    return {
        name: sorted(one["kind"] for one in test["left_behind"])
        for name, test in results_of(run).items()
        if test["left_behind"]
    }


def earlier_tests(run: Run) -> dict[str, str]:
    named = {name: test["earlier_test"] for name, test in results_of(run).items()}
    return {name: earlier.split("::test_")[-1] for name, earlier in named.items() if earlier}


def test_a_leftover_is_listed_and_named_by_its_victim(rankwatch: Driver, segment: Path) -> None:
    run = rankwatch.run(*LEAVING)
    tests = results_of(run)
    assert kinds_left(run) == LEFT
    assert segment.exists()
    assert tests["leaves_a_segment"]["left_behind"][0]["bytes"] == "4096"
    assert tests["fixture_leaves_a_server"]["left_behind"][0]["fixture"] == "untidy"
    assert earlier_tests(run) == {
        "needs_the_port": "leaves_a_server",
        "needs_the_segment": "leaves_a_segment",
    }
    [held] = tests["needs_a_strangers_port"]["evidence"]
    assert f"pid {os.getpid()} " in held and "outside" in held
    assert "left:   leaving.py::test_leaves_a_server left pid" in run.stdout

    segment.unlink()
    again = rankwatch.run(*shlex.split(tests["needs_the_segment"]["reproduce"])[2:])
    assert list(again.outcomes.values()) == ["passed", "failed"]


def test_cleaning_spares_later_tests_and_fixtures(rankwatch: Driver, segment: Path) -> None:
    run = rankwatch.run("--clean-leftovers", *LEAVING)
    failed = {name for name, test in results_of(run).items() if test["outcome"] != "passed"}
    assert failed == {"needs_a_strangers_port", "tries_the_port_and_fails_by_itself"}
    assert LEFT.items() <= kinds_left(run).items()
    assert not segment.exists() and not run.findings


def test_cleaning_spares_a_strangers_file(rankwatch: Driver, segment: Path) -> None:
    started = rankwatch.start("run", "--clean-leftovers", *LEAVING[:-1], "gives_up")
    rankwatch.wait_for_files(started, "given up", 1)
    segment.touch(exist_ok=False)
    assert kinds_left(started.finish()) == {} and segment.exists()


def test_cleaning_waits_for_every_rank(rankwatch: Driver, segment: Path) -> None:
    run = rankwatch.run("--clean-leftovers", "--ranks", "2", *LEAVING[:-1], "Apart and hands")
    assert list(run.outcomes.values()) == ["passed", "passed"]


def test_a_thread_an_alarm_and_descriptors_name_their_test(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *PYTEST, "leaving.py", "-k", "Strikes")
    assert earlier_tests(run) == {
        "is_struck_by_the_watchdog": "leaves_a_watchdog",
        "is_struck_by_the_alarm": "leaves_an_alarm",
        "is_struck_by_the_limit": "leaves_descriptors",
    }
    assert all(finding["earlier_test"] in finding["reproduce"] for finding in run.findings)


def polluter(rankwatch: Driver, run: Run, test: str) -> tuple[int, Json]:
    search = rankwatch("polluter", run.file(""), test, "--jobs", "3", "--json")
    assert search.stderr.startswith("round 1: ")
    return search.status, json.loads(search.stdout)


def test_the_polluter_of_a_failure_is_found(rankwatch: Driver) -> None:
    run = rankwatch.run("--retries", "1", "--", *PYTEST, "polluting.py", "-k", "not dies")
    assert f"rankwatch polluter {run.folder} polluting.py::test_fails_behind_one\n" in run.stdout
    assert "::test_fails_anyway passed when" not in run.stdout
    status, found = polluter(rankwatch, run, "behind_one")
    assert (status, found["polluters"]) == (0, ["polluting.py::test_earlier[23]"])
    again = rankwatch.run(*shlex.split(found["reproduce"])[2:])
    assert list(again.outcomes.values()) == ["passed", "failed"]

    alone = rankwatch("polluter", run.file(""), "anyway")
    assert alone.status == 1 and "test_fails_anyway fails alone" in alone.stdout
    green = rankwatch("polluter", run.file(""), "earlier[7]")
    assert green.status == 2 and "was not red" in green.stderr


def test_two_polluters_of_a_ranks_death_are_found(rankwatch: Driver) -> None:
    run = rankwatch.run("--ranks", "2", "--", *PYTEST, "polluting.py", "-k", "not fails")
    status, found = polluter(rankwatch, run, "behind_two")
    assert (status, found["polluters"]) == (
        0,
        [f"polluting.py::test_earlier[{n}]" for n in (5, 31)],
    )
