"""Batch jobs and job steps on a real Slurm of three nodes."""

import mixed_suite
import pytest
from driver import Driver
from hosts import NAMES
from launchers import (
    BATCH_LAUNCHERS,
    THREE_NODES,
    batch_run,
    noting,
    on_login,
    places,
    pytest_entry,
    sbatch,
    srun,
    write_suite,
)
from slurm import Slurm
from terminal import on_terminal


@pytest.mark.usefixtures("each_mpi")
@pytest.mark.parametrize("launcher", BATCH_LAUNCHERS)
def test_mixed_suite_in_a_batch_job(rankwatch: Driver, slurm: Slurm, launcher: str) -> None:
    suite = mixed_suite.write(rankwatch)
    job = batch_run(rankwatch, slurm, launcher, suite, options=["--gpus-per-node=2"])
    mixed_suite.check(rankwatch, job.finish())


@pytest.mark.usefixtures("each_mpi")
@pytest.mark.parametrize("launcher", BATCH_LAUNCHERS)
def test_worker_uses_mpi_by_itself(rankwatch: Driver, slurm: Slurm, launcher: str) -> None:
    suite = write_suite(rankwatch, own=pytest_entry("own_mpi.py"))
    run = batch_run(rankwatch, slurm, launcher, suite).finish()
    assert list(run.outcomes.values()) == ["passed"] * 3
    assert (run.findings, run.status) == ([], 0)


def test_one_agent_for_each_gpu(rankwatch: Driver, slurm: Slurm) -> None:
    step = ["srun", "--mpi=pmix", "--nodes=2", "--ntasks-per-node=2", "--gpus-per-task=1"]
    suite = write_suite(
        rankwatch, pair=noting("pair", gpus=2), four=noting("four", ranks=4, gpus=1)
    )
    run = rankwatch.run(suite, under=[*on_login(rankwatch, slurm), *step])
    assert (run.outcomes, run.status) == ({"pair": "passed", "four": "passed"}, 0)
    assert [sorted(place["gpus"]) for place in places(rankwatch, "pair")] == [["0", "1"]]
    assert [place["host"] for place in places(rankwatch, "four")] == ["h1", "h1", "h2", "h2"]


def test_gpus_of_another_job_are_left_alone(rankwatch: Driver, slurm: Slurm) -> None:
    other = sbatch(rankwatch, slurm, *THREE_NODES, "--gpus-per-node=6", "--wrap=sleep 1h")
    suite = write_suite(rankwatch, all=noting("all", ranks=3, gpus="all"))
    run = batch_run(rankwatch, slurm, "srun", suite, options=["--gpus-per-node=2"]).finish()
    assert (run.status, slurm.ask("squeue", "-h", "-o%i").strip()) == (0, other.id)
    found = [(place["host"], place["gpus"]) for place in places(rankwatch, "all")]
    assert found == [(name, ["6", "7"]) for name in NAMES]


def test_slurms_variables_are_removed_unless_kept(rankwatch: Driver, slurm: Slurm) -> None:
    suite = write_suite(
        rankwatch, plain=noting("plain"), kept=noting("kept", keep_env=["SLURM_JOB_I*"])
    )
    assert rankwatch.run(suite, under=srun(rankwatch, slurm)).status == 0
    for entry, expected in {"plain": set(), "kept": {"SLURM_JOB_ID"}}.items():
        [place] = places(rankwatch, entry)
        found = {name for name in place["environment"] if name.startswith(("SLURM", "PMI"))}
        assert found == {"SLURM_CONF"} | expected


def test_batch_script_without_a_launcher_keeps_its_variables(
    rankwatch: Driver, slurm: Slurm
) -> None:
    suite = write_suite(rankwatch, plain=noting("plain"))
    job = sbatch(rankwatch, slurm, *THREE_NODES, f"--wrap=rankwatch run {suite}")
    assert job.finish().status == 0
    assert places(rankwatch, "plain")[0]["environment"]["SLURM_JOB_ID"] == job.id


@pytest.mark.usefixtures("each_mpi")
@pytest.mark.parametrize("kind", ["none", "pmi2"])
def test_srun_without_pmix_never_runs_the_suite_twice(
    rankwatch: Driver, slurm: Slurm, kind: str
) -> None:
    suite = write_suite(rankwatch, once=noting("once"))
    run = rankwatch.run(suite, under=srun(rankwatch, slurm, f"--mpi={kind}"))
    assert run.status == 2
    assert "--mpi=pmix" in run.stderr
    assert not (rankwatch.directory / "order.txt").exists()


@pytest.mark.usefixtures("each_mpi")
def test_exec_as_each_task_gives_one_report(rankwatch: Driver, slurm: Slurm) -> None:
    tests = [mixed_suite.BEFORE, mixed_suite.AFTER]
    run = rankwatch.exec("--", "python3", "-m", "pytest", *tests, under=srun(rankwatch, slurm))
    assert run.outcomes == dict.fromkeys(tests, "passed")
    assert (run.status, run.report["complete"], run.findings) == (0, True, [])


def test_exec_as_each_task_names_the_one_that_died(rankwatch: Driver, slurm: Slurm) -> None:
    script = '[ "$SLURM_PROCID" != 1 ] || exec bin/die WriteThroughNull'
    run = rankwatch.exec("--", "sh", "-c", script, under=srun(rankwatch, slurm, "--mpi=none"))
    finding = run.finding
    assert (finding["cause"], finding["host"], finding["rank"]) == ("segfault", "h2", 1)
    assert (run.status, run.report["complete"]) == (139, True)


def test_only_the_users_own_terminal_is_drawn_on(rankwatch: Driver, slurm: Slurm) -> None:
    login, command = on_login(rankwatch, slurm), ("rankwatch", "run", "--", "true")
    logged = rankwatch.bare(*login, "srun", "--unbuffered", *command)
    assert "1 passed" in logged.stdout
    assert "\x1b" not in logged.stdout
    with on_terminal(rankwatch, *login, "srun", "--pty", *command) as terminal:
        assert terminal.finish() == 0
        assert "\x1b[32m1 passed" in terminal.screen


def test_the_shell_of_a_step_with_several_tasks_runs_alone(rankwatch: Driver, slurm: Slurm) -> None:
    typed = '[ "$SLURM_PROCID" != 0 ] || rankwatch run -- true; exit $?'
    step = ["srun", "--ntasks=2", "--pty", "sh", "-c", typed]
    with on_terminal(rankwatch, *on_login(rankwatch, slurm), *step) as terminal:
        assert terminal.finish() == 0
        assert "1 passed" in terminal.screen
