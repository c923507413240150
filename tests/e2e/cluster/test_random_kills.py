"""Four ways to kill a run on three hosts, each at seeded moments and under two launchers."""

import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import pytest
import steady_suite
from driver import LIMIT_S, Driver, Run, wait_until
from launchers import BATCH_LAUNCHERS, agent_on, batch_run, mpirun, srun
from slurm import Slurm
from steady_suite import PARTS, TESTS_PER_PART

# Eight cover each launcher with each suite, with and without --kill-on-bad-exit.
MOMENTS = int(os.environ.get("RANKWATCH_KILL_MOMENTS", "8"))
AT_ONCE = 4  # Most of a trial is spent waiting for the launcher's grace period.

# What each kill may be reported as. A launcher may answer one death by ending the other agents.
CAUSES = {
    "scancel": {"launcher_kill"},
    "sigterm_to_launcher": {"launcher_kill"},
    "sigkill_of_agent": {"lost_agent", "launcher_kill"},
    "sigkill_of_coordinator": set(),
}


def twin(rankwatch: Driver, scratch: Path) -> Driver:
    """A driver with its own files and processes."""
    directory = scratch / "work"
    directory.mkdir(parents=True)
    for name in ("steady.py", "processes.py", "pytest.ini"):
        (directory / name).write_bytes((rankwatch.directory / name).read_bytes())
    driver = Driver(directory, scratch)
    driver.environment = rankwatch.environment | driver.environment
    return driver


def victim(seed: int) -> str:
    return random.Random(seed).choice(["h2", "h3"])


def kill_at_random(rankwatch: Driver, slurm: Slurm, kill: str, seed: int) -> Run:
    chance = random.Random(f"{kill} {seed}")
    launcher = list(BATCH_LAUNCHERS)[seed % 2]
    # With an MPI gang in every other pair of trials, some kills find a world half made.
    suite = (
        steady_suite.write_with_world(rankwatch) if seed % 4 > 1 else steady_suite.write(rankwatch)
    )
    if kill == "scancel":
        started = batch_run(rankwatch, slurm, launcher, suite)
    else:
        # Plain srun leaves the survivors to notice for themselves, which takes many seconds.
        step = srun(rankwatch, slurm, f"--kill-on-bad-exit={int(seed >= AT_ONCE)}")
        under = step if launcher == "srun" else mpirun(rankwatch, slurm.hosts)
        started = rankwatch.start("run", suite, under=under)

    # A moment is a number of started tests and a delay, so a slow machine covers the same ground.
    tests = max(0, chance.randint(-10, len(PARTS) * TESTS_PER_PART))
    wait_until((started.folder / "report.json").exists, "the first reports")
    wait_until(lambda: steady_suite.count_starts(rankwatch) >= tests, f"{tests} tests")
    time.sleep(chance.uniform(0, 0.03 if tests else 0.5))

    if kill == "scancel":
        slurm.ask("scancel", started.id)
    elif kill == "sigterm_to_launcher":
        started.process.terminate()
    else:
        host = "h1" if kill == "sigkill_of_coordinator" else victim(seed)
        os.kill(agent_on(rankwatch, slurm.hosts, host), signal.SIGKILL)
    if kill == "sigkill_of_agent":
        steady_suite.release(rankwatch)
    # Agents that the coordinator has not called yet give it two minutes to plan.
    return started.finish() if kill == "scancel" else started.finish(2 * LIMIT_S)


def trial(rankwatch: Driver, slurm: Slurm, kill: str, seed: int) -> None:
    as_left = kill_at_random(rankwatch, slurm, kill, seed)
    rankwatch.assert_no_process_left()
    assert steady_suite.is_red(as_left)

    assert rankwatch("report", as_left.folder).status == 0
    run = Run(0, "", "", as_left.folder)
    assert steady_suite.is_red(run)
    assert set(run.causes) <= CAUSES[kill]
    assert kill != "scancel" or run.causes == ["launcher_kill"]
    lost = {found["host"] for found in run.findings if found["cause"] == "lost_agent"}
    assert lost <= {victim(seed), ""}  # An agent that died before its hello has no host.
    assert set(run.outcomes.values()) <= {"passed", "not_run"}
    for part in PARTS:
        # A test has finished if the next one has started on the same host.
        for (test, host), (_, next_host) in pairwise(steady_suite.starts(rankwatch, part)):
            assert host != next_host or run.outcomes.get(test) == "passed", test


@pytest.mark.parametrize("kill", CAUSES)
def test_killed_run_has_a_red_report_with_every_finished_test(
    rankwatch: Driver, slurm: Slurm, tmp_path: Path, kill: str
) -> None:
    def attempt(seed: int) -> None:
        driver = twin(rankwatch, tmp_path / f"seed-{seed}")
        try:
            trial(driver, slurm, kill, seed)
        except (AssertionError, subprocess.TimeoutExpired) as failure:
            where = f"with seed {seed}, in {driver.directory}, leaving {driver.processes()}"
            raise AssertionError(where) from failure
        finally:
            driver.end_processes()

    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(pool.map(attempt, range(MOMENTS)))


def test_agents_survive_many_starts_at_once(
    rankwatch: Driver, slurm: Slurm, tmp_path: Path
) -> None:
    """A rank that is slow inside MPI_Init must not be reached by the others' first messages."""

    def start(number: int) -> int:
        driver = twin(rankwatch, tmp_path / str(number))
        step = srun(driver, slurm, "--kill-on-bad-exit=1")
        return driver.bare(*step, "rankwatch", "run", "--dry-run", "--", "true").status

    with ThreadPoolExecutor(AT_ONCE) as pool:
        assert set(pool.map(start, range(4 * MOMENTS))) == {0}
