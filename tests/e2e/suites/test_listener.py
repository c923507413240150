"""rankwatch/gtest_listener.h, in a binary of two ranks: tests/listener/listening.cc."""

import shutil

import pytest
from driver import PROGRAMS, Driver, Run

LISTENING = PROGRAMS.parent / "listener/listening"


def run_ranks(rankwatch: Driver, tests: str, *flags: str, witness: str = "auto") -> Run:
    options = ("--ranks", "2", "--witness", witness)
    return rankwatch.run(*options, "--", LISTENING, f"--gtest_filter={tests}", *flags)


def steps(rankwatch: Driver) -> tuple[list[str], set[str]]:
    """What the ranks have noted, in order, and their pids."""
    lines = [line.split() for line in (rankwatch.directory / "steps").read_text().splitlines()]
    return [step for step, _ in lines], {pid for _, pid in lines}


@pytest.mark.parametrize("flags", [(), ("--gtest_shuffle",)])
def test_ranks_move_in_step_through_one_launch(rankwatch: Driver, flags: tuple[str]) -> None:
    run = run_ranks(rankwatch, "Steps.*", *flags)
    assert (run.status, list(run.outcomes.values())) == (0, ["passed"] * 3)
    order, pids = steps(rankwatch)
    assert order == [s for s in ("set-up", "first", "second", "third", "teardown") for _ in "01"]
    assert len(pids) == 2


@pytest.mark.parametrize("witness", ["auto", "passive"])
def test_outcomes_and_their_texts(rankwatch: Driver, witness: str) -> None:
    run = run_ranks(rankwatch, "Outcomes.*:BadSetUp.*", "--gtest_fail_fast", witness=witness)
    assert (run.status, run.findings) == (1, [])
    assert run.outcomes == {
        "Outcomes.Passes": "passed",
        "Outcomes.Skips": "skipped",
        "Outcomes.DISABLED_IsOff": "skipped",
        "Outcomes.FailsTwiceOnRankOne": "failed",
        "Outcomes.FailsInAThread": "failed",
        "Outcomes.ForksAChildThatFails": "passed",
        "Outcomes.ExpectsDeaths": "passed",
        "Outcomes.ClosesDescriptors": "passed",
        "BadSetUp.IsNeverRun": "failed",
    }
    tests = {test["id"]: test for test in run.report["tests"]}
    assert tests["Outcomes.Skips"]["message"] == 'needs "8" GPUs'
    twice = tests["Outcomes.FailsTwiceOnRankOne"]
    assert twice["failed_ranks"] == [1]
    assert "tab\t, back\\slash, é, \ufffd" in twice["message"]
    assert "listening.cc:" in twice["details"]
    assert "the second failure" in twice["output"]
    assert "printed before the failure" in twice["output"]
    assert "printed before" not in tests["Outcomes.FailsInAThread"]["output"]
    assert tests["BadSetUp.IsNeverRun"]["message"].strip() == "no model"


def test_deaths_belong_to_their_tests_and_the_rest_run(rankwatch: Driver) -> None:
    run = run_ranks(rankwatch, "DyingSetUp.*:Deaths.*")
    assert run.outcomes == {
        "DyingSetUp.First": "crashed",
        "Deaths.QuitsOnRankOne": "crashed",
        "Deaths.Survives": "passed",
    }
    assert [(f["cause"], f["test"], f["phase"], f["rank"]) for f in run.findings] == [
        ("abort", "DyingSetUp.First", "setup", 1),
        ("early_exit", "Deaths.QuitsOnRankOne", "call", 1),
    ]
    assert steps(rankwatch)[0] == ["survivor"] * 2


@pytest.mark.parametrize(
    ("way", "status", "outcome", "text"),
    [("skip", 0, "skipped", "wrong machine"), ("fail", 1, "failed", "broken machine")],
)
def test_global_set_up(rankwatch: Driver, way: str, status: int, outcome: str, text: str) -> None:
    rankwatch.environment["GLOBAL"] = way
    run = run_ranks(rankwatch, "Steps.*")
    assert (run.status, list(run.outcomes.values())) == (status, [outcome] * 3)
    assert all(text in test["message"] for test in run.report["tests"])


def test_listener_is_silent_unless_rankwatch_asks_for_it(rankwatch: Driver) -> None:
    command = (LISTENING, "--gtest_filter=Steps.*")
    assert rankwatch.bare(*command).status == 0
    assert rankwatch.exec("--", *command).status == 0
    wrapped = rankwatch.run("--framework", "gtest", "--", "env", *command)
    assert (wrapped.status, list(wrapped.outcomes.values())) == (0, ["passed"] * 3)


def test_listener_is_found_in_a_stripped_binary(rankwatch: Driver) -> None:
    stripped = shutil.copy(LISTENING, rankwatch.directory)
    assert rankwatch.bare("strip", stripped).status == 0
    assert rankwatch.run("--ranks", "2", "--", stripped, "--gtest_filter=Steps.*").status == 0
    assert len(steps(rankwatch)[1]) == 2
