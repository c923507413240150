"""Several ranks on one machine: in step, one finding for one fault, replaced after a death."""

from typing import Any

import pytest
from cases import SHORT_LIMIT, Case, check, in_gtest, in_pytest, run_case
from driver import PYTEST, Driver, has_frame

ENV = ("--ranks", "3", "--wireup", "env")
MPI = ("--ranks", "3", "--wireup", "mpi")
BEFORE, AFTER = (f"mpi_ranks.py::test_roll_call[{when}]" for when in ("before", "after"))

# Longer than the driver waits, so the peers have to be released early.
NO_HELP_FROM_LIMIT = (*MPI, "--timeout", "1h")


def in_world(test: str, cause: str, **expected: Any) -> Case:
    victim = f"mpi_ranks.py::{test}"
    command = [*PYTEST, BEFORE, victim, AFTER]
    return Case(command, cause, victim, neighbours=[BEFORE, AFTER], **{"options": MPI} | expected)


def pids(rankwatch: Driver, when: str) -> set[str]:
    return {(rankwatch.directory / f"{when}.{rank}").read_text() for rank in range(3)}


CASES = {
    "death_spreads_over_sockets": in_pytest(
        "env_ranks.py::test_death_spreads",
        "segfault",
        options=ENV,
        rank=1,
        frames=["WriteThroughNull"],
        consequence_ranks=[0, 2],
    ),
    "mpi_abort": in_world("test_rank_calls_mpi_abort", "mpi_abort", rank=2),
    "rank_fails_before_barrier": in_world(
        "test_rank_fails_before_barrier",
        "rank_failed",
        outcome="failed",
        options=NO_HELP_FROM_LIMIT,
        rank=1,
        says=["shard checksum is wrong"],
        consequence_ranks=[0, 2],
    ),
    "rank_skips_barrier": in_world(
        "test_rank_skips_barrier",
        "rank_failed",
        outcome="failed",
        options=NO_HELP_FROM_LIMIT,
        rank=2,
    ),
    "gtest_env": in_gtest(
        "Dies.OnRankOne", "segfault", options=["--ranks", "2"], rank=1, frames=["EvictBlock"]
    ),
    "rank_of_own_mpirun_calls_mpi_abort": in_pytest(
        "own_ranks.py::test_mpirun[aborts]",
        "mpi_abort",
        rank=1,
        python_frame="refuse_configuration",
    ),
    **{
        f"{name}_hangs": in_pytest(
            f"own_ranks.py::{test}",
            "hang",
            outcome="timed_out",
            options=["--timeout", "20s"],
            rank=1,
            python_frame="load_weights",
        )
        for name, test in [
            ("rank_of_own_mpirun", "test_mpirun[hangs]"),
            ("monitored_rank", "test_monitor"),
        ]
    },
    "gtest_mpi": in_gtest(
        "Dies.OnRankOne",
        "segfault",
        binary="gtest_mpi",
        options=["--ranks", "2", "--wireup", "mpi"],
        rank=1,
        frames=["PackShard"],
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_one_rank_is_to_blame(request: pytest.FixtureRequest, name: str) -> None:
    check(run_case(request, CASES[name]), CASES[name])


def test_ranks_find_each_other_from_the_environment(rankwatch: Driver) -> None:
    run = rankwatch.run("--ranks", "3", "--", *PYTEST, "env_ranks.py::test_ranks_meet")
    assert (run.outcomes, run.status) == ({"env_ranks.py::test_ranks_meet": "passed"}, 0)


@pytest.mark.parametrize("wireup", ["env", "mpi"])
def test_ranks_move_in_step(rankwatch: Driver, wireup: str) -> None:
    tests = [f"{wireup}_ranks.py::test_{name}" for name in ("rank_two_dawdles", "all_have_left")]
    run = rankwatch.run("--ranks", "3", "--wireup", wireup, "--", *PYTEST, *tests)
    assert run.outcomes == dict.fromkeys(tests, "passed")
    assert (run.findings, run.status) == ([], 0)


def test_gang_is_replaced_after_a_death(request: pytest.FixtureRequest, rankwatch: Driver) -> None:
    case = in_world(
        "test_rank_faults",
        "segfault",
        rank=1,
        python_frame="test_rank_faults",
        consequence_ranks=[0, 2],
    )
    check(run_case(request, case), case)
    assert pids(rankwatch, "before").isdisjoint(pids(rankwatch, "after"))


def test_gang_outlives_a_mere_failure(rankwatch: Driver) -> None:
    victim = "mpi_ranks.py::test_rank_fails_while_peers_work"
    run = rankwatch.run(*MPI, "--", *PYTEST, BEFORE, victim, AFTER)
    assert run.outcomes == {BEFORE: "passed", victim: "failed", AFTER: "passed"}
    assert [test["failed_ranks"] for test in run.report["tests"]] == [[], [1], []]
    assert (run.findings, run.status) == ([], 1)
    assert pids(rankwatch, "before") == pids(rankwatch, "after")


def test_hang_merges_like_stacks_and_blames_the_odd_one(request: pytest.FixtureRequest) -> None:
    case = in_world(
        "test_rank_is_late",
        "hang",
        outcome="timed_out",
        options=[*MPI, *SHORT_LIMIT],
        rank=2,
        python_frame="read_dataset",
    )
    run = run_case(request, case)
    check(run, case)

    [blamed] = [group for group in run.finding["stacks"] if group["blamed"]]
    [waiting] = [group for group in run.finding["stacks"] if "MPI_Barrier" in group["summary"]]
    assert [member["rank"] for member in blamed["members"]] == [2]
    assert has_frame(blamed["python_stack"], "read_dataset")
    assert [member["rank"] for member in waiting["members"]] == [0, 1]
    assert "ranks 0-1" in waiting["summary"]


@pytest.mark.parametrize("quiet", [False, True], ids=["all_print", "only_rank_0_prints"])
def test_googletest_ranks_need_not_print(rankwatch: Driver, quiet: bool) -> None:
    if quiet:
        rankwatch.environment["QUIET_PEERS"] = "1"
    run = rankwatch.run("--ranks", "2", "--wireup", "mpi", "--", "bin/gtest_mpi")
    assert run.outcomes == {
        "First.Passes": "passed",
        "Dies.OnRankOne": "crashed",
        "Quits.OnRankOne": "crashed",
        "Fails.OnRankOne": "failed",
        "Skips.Everywhere": "skipped",
        "Last.Passes": "passed",
    }
    assert [(each["cause"], each["rank"]) for each in run.findings] == [
        ("segfault", 1),
        ("early_exit", 1),
    ]
