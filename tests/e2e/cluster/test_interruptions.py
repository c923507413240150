"""A run is stopped from outside, and says so."""

import os
import signal

import pytest
import steady_suite
from driver import Driver, Run, wait_until
from hosts import Hosts
from launchers import (
    BATCH_LAUNCHERS,
    THREE_NODES,
    Job,
    batch_run,
    mpirun,
    sbatch,
    write_suite,
)
from slurm import Slurm
from steady_suite import (
    PARTS,
    all_wait,
    long_test,
    not_passed,
    so_far,
    waiting,
)

LONG_TESTS = [long_test(part) for part in PARTS]


def waiting_job(rankwatch: Driver, slurm: Slurm, launcher: str, *options: str) -> Job:
    job = batch_run(rankwatch, slurm, launcher, steady_suite.write(rankwatch), options=options)
    wait_until(lambda: all_wait(rankwatch), "every part to be in its last test")
    return job


def check_interrupted(rankwatch: Driver, run: Run) -> None:
    rankwatch.assert_no_process_left()
    assert (run.causes, not_passed(run)) == (
        ["launcher_kill"],
        dict.fromkeys(LONG_TESTS, "not_run"),
    )
    assert (run.report["complete"], run.report["exit_status"]) == (False, 3)
    assert steady_suite.is_red(run)


def test_signal_ends_the_wait_for_a_suite(rankwatch: Driver) -> None:
    pipe = rankwatch.directory / "pipe"
    os.mkfifo(pipe)
    started = rankwatch.start("run", pipe)
    with pipe.open("w"):
        started.process.terminate()
        assert started.finish().status == -signal.SIGTERM
    assert not started.folder.exists()


@pytest.mark.usefixtures("mount_namespace")
def test_first_process_of_a_container_keeps_an_early_signal(rankwatch: Driver) -> None:
    pipe = rankwatch.directory / "pipe"
    os.mkfifo(pipe)
    container = ("unshare", "--map-root-user", "--pid", "--fork", "--mount-proc")
    started = rankwatch.start("run", pipe, under=container)
    with pipe.open("w") as suite:
        [first] = rankwatch.processes().keys() - {started.process.pid}
        os.kill(first, signal.SIGTERM)
        suite.write("entries: [{command: sleep 600}]")
    assert started.finish().causes == ["launcher_kill"]


def test_reports_exist_before_the_first_test(rankwatch: Driver) -> None:
    copy = (
        "mkdir early; for name in report.json junit.xml; do cat ../run-0/$name >early/$name; done"
    )
    started = rankwatch.start("run", "--", "sh", "-c", copy)
    assert started.finish().status == 0
    early = Run(0, "", "", rankwatch.directory / "early")
    assert not early.report["complete"]
    assert steady_suite.is_red(early)


def test_reports_name_the_running_tests(rankwatch: Driver) -> None:
    def junit_names_them() -> bool:
        [case] = [case for case in so_far(started).junit if case.get("name") == "incomplete"]
        return all(test in "".join(case.itertext()) for test in LONG_TESTS)

    started = waiting(rankwatch, "--jobs=1", under=["mpirun", "-n", "3"])
    started.wait_until(
        lambda: steady_suite.running(so_far(started)) == LONG_TESTS, "report.json named them"
    )
    started.wait_until(junit_names_them, "junit.xml named them")
    assert not so_far(started).report["complete"]
    steady_suite.release(rankwatch)
    run = started.finish()
    assert (run.status, run.report["complete"], not_passed(run)) == (0, True, {})


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1"])
def test_signal_without_a_launcher(rankwatch: Driver, name: str) -> None:
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = "0,1,2"
    suite = write_suite(rankwatch, **{part: steady_suite.entry(part, gpus=1) for part in PARTS})
    started = rankwatch.start("run", suite, under=["env", "--default-signal"])
    started.wait_until(lambda: all_wait(rankwatch), "every part was in its last test")
    os.killpg(started.process.pid, signal.Signals[name])
    run = started.finish()
    check_interrupted(rankwatch, run)
    assert (run.status, run.finding["signal"]) == (3, name)


@pytest.mark.usefixtures("each_mpi")
def test_ctrl_c_under_mpirun(rankwatch: Driver, hosts: Hosts) -> None:
    started = waiting(rankwatch, under=["env", "--default-signal", *mpirun(rankwatch, hosts)])
    os.killpg(started.process.pid, signal.SIGINT)
    check_interrupted(rankwatch, started.finish())


@pytest.mark.parametrize("launcher", BATCH_LAUNCHERS)
def test_scancel(rankwatch: Driver, slurm: Slurm, launcher: str) -> None:
    job = waiting_job(rankwatch, slurm, launcher)
    slurm.ask("scancel", job.id)
    check_interrupted(rankwatch, job.finish())


def test_time_limit(rankwatch: Driver, slurm: Slurm) -> None:
    """Slurm looks at the limits every 30 s."""
    job = waiting_job(rankwatch, slurm, "srun", "--time=10")
    slurm.ask("scontrol", "update", f"JobId={job.id}", "EndTime=now+5")
    run = job.finish()
    assert "DUE TO TIME LIMIT" in run.output
    check_interrupted(rankwatch, run)


def test_scancel_of_exec_blames_no_rank(rankwatch: Driver, slurm: Slurm) -> None:
    folder = rankwatch.directory / "run"
    step = "srun rankwatch exec --out run -- sh -c 'touch up.$SLURM_PROCID; sleep 1h'"
    job = sbatch(rankwatch, slurm, *THREE_NODES, f"--wrap={step}", folder=folder)
    wait_until(lambda: len(list(rankwatch.directory.glob("up.*"))) == 3, "the ranks to run")
    slurm.ask("scancel", job.id)
    run = job.finish()
    rankwatch.assert_no_process_left()
    assert (run.causes, list(run.outcomes.values())) == (["launcher_kill"], ["not_run"])
    assert steady_suite.is_red(run)
