"""A run is stopped from outside, says so, and can be carried on."""

import os
import signal
import time
from collections.abc import Sequence
from pathlib import Path

import pytest
import steady_suite
from driver import BINARY, Driver, Run, Started, Word, wait_until, words_of
from hosts import LOGIN, NAMES, Hosts
from launchers import BATCH_LAUNCHERS, Job, agent_on, batch_run, mpirun, noting, srun, write_suite
from slurm import Slurm
from steady_suite import PARTS, TESTS_PER_PART, all_wait, long_test, starts

LONG_TESTS = [long_test(part) for part in PARTS]


def waiting(rankwatch: Driver, *options: str, under: Sequence[Word]) -> Started:
    started = rankwatch.start("run", *options, steady_suite.write(rankwatch), under=under)
    started.wait_until(lambda: all_wait(rankwatch), "every part was in its last test")
    return started


def waiting_job(rankwatch: Driver, slurm: Slurm, launcher: str, *options: str) -> Job:
    job = batch_run(rankwatch, slurm, launcher, steady_suite.write(rankwatch), options=options)
    wait_until(lambda: all_wait(rankwatch), "every part to be in its last test")
    return job


def resume(rankwatch: Driver, folder: Path) -> Run:
    return rankwatch.start_bare(BINARY, "run", "--resume", folder, folder=folder).finish()


def so_far(started: Started) -> Run:
    return Run(0, "", "", started.folder)


def not_passed(run: Run) -> dict[str, str]:
    return {test: outcome for test, outcome in run.outcomes.items() if outcome != "passed"}


def check_interrupted(rankwatch: Driver, run: Run) -> None:
    rankwatch.assert_no_process_left()
    assert (run.causes, not_passed(run)) == (
        ["launcher_kill"],
        dict.fromkeys(LONG_TESTS, "not_run"),
    )
    assert (run.report["complete"], run.report["exit_status"]) == (False, 3)
    assert steady_suite.is_red(run)


def test_reports_exist_before_the_first_test(rankwatch: Driver) -> None:
    started = rankwatch.start("run", "--", "sh", "-c", "cp -r ../run-0 early")
    assert started.finish().status == 0
    early = Run(0, "", "", rankwatch.directory / "early")
    assert not early.report["complete"]
    assert steady_suite.is_red(early)


def test_reports_name_the_running_tests(rankwatch: Driver) -> None:
    def running() -> list[str]:
        return sorted(test["id"] for test in so_far(started).report["tests"] if test["running"])

    def junit_names_them() -> bool:
        [case] = [case for case in so_far(started).junit if case.get("name") == "incomplete"]
        return all(test in "".join(case.itertext()) for test in LONG_TESTS)

    started = waiting(rankwatch, "--jobs=1", under=["mpirun", "-n", "3"])
    started.wait_until(lambda: running() == LONG_TESTS, "report.json named them")
    started.wait_until(junit_names_them, "junit.xml named them")
    assert not so_far(started).report["complete"]
    steady_suite.release(rankwatch)
    run = started.finish()
    assert (run.status, run.report["complete"], not_passed(run)) == (0, True, {})


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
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
    slurm.ask("scontrol", "update", f"JobId={job.id}", "EndTime=now+1")
    run = job.finish()
    assert "DUE TO TIME LIMIT" in run.output
    check_interrupted(rankwatch, run)


def check_lost(rankwatch: Driver, started: Started, lost_at: float) -> None:
    started.wait_until(lambda: so_far(started).causes, "the loss was reported")
    assert time.monotonic() - lost_at < 10
    assert (so_far(started).finding["cause"], so_far(started).finding["host"]) == (
        "lost_agent",
        "h2",
    )
    steady_suite.release(rankwatch)


@pytest.mark.usefixtures("each_mpi")
@pytest.mark.parametrize("launcher", ["srun", "mpirun"])
def test_others_finish_the_suite_without_a_killed_agent(
    rankwatch: Driver, slurm: Slurm, launcher: str
) -> None:
    hosts = slurm.hosts
    tolerant = {
        "srun": srun(rankwatch, slurm),
        "mpirun": mpirun(rankwatch, hosts, "--enable-recovery"),
    }
    started = waiting(rankwatch, under=tolerant[launcher])
    [part] = [part for part in PARTS if starts(rankwatch, part)[-1][1] == "h2"]
    os.kill(agent_on(rankwatch, hosts, "h2"), signal.SIGKILL)
    check_lost(rankwatch, started, time.monotonic())
    run = started.finish()
    rankwatch.assert_no_process_left()
    assert (run.causes, run.report["exit_status"]) == (["lost_agent"], 3)
    assert not_passed(run) == {long_test(part): "not_run"}
    assert f"cut short: {long_test(part)}" in run.finding["evidence"]

    resumed = resume(rankwatch, run.folder)
    assert (resumed.status, not_passed(resumed)) == (0, {})


def test_peers_of_a_killed_agents_rank_are_not_blamed(
    rankwatch: Driver, hosts: Hosts, each_mpi: str
) -> None:
    script = "touch up.$RANK; until [ -e peer_is_gone ]; do sleep 0.01; done; kill -ABRT $$"
    under = mpirun(rankwatch, hosts)
    started = rankwatch.start("run", "--ranks=3", "--", "sh", "-c", script, under=under)
    started.wait_until(lambda: len(list(rankwatch.directory.glob("up.*"))) == 3, "the ranks ran")
    os.kill(agent_on(rankwatch, hosts, "h2"), signal.SIGKILL)
    rankwatch.write({"peer_is_gone": ""})
    run = started.finish()
    rankwatch.assert_no_process_left()
    assert rankwatch("report", run.folder).status == 0
    assert list(run.outcomes.values()) == ["not_run"]
    # Whether the loss is certain depends on how long mpirun leaves the coordinator.
    assert run.causes in (["lost_agent"], ["launcher_kill"])
    assert each_mpi != "system" or "agent 1 on h2" in words_of(run.finding)


def test_suspended_job_loses_no_agent(rankwatch: Driver, hosts: Hosts) -> None:
    started = waiting(rankwatch, under=mpirun(rankwatch, hosts))
    agents = [agent_on(rankwatch, hosts, name) for name in NAMES]
    for agent in agents:
        os.kill(agent, signal.SIGSTOP)
    time.sleep(8)
    for agent in agents:
        os.kill(agent, signal.SIGCONT)
    steady_suite.release(rankwatch)
    assert started.finish().status == 0


def test_host_that_drops_off_the_network(rankwatch: Driver, slurm: Slurm) -> None:
    started = waiting(rankwatch, under=srun(rankwatch, slurm))
    slurm.hosts.ip(LOGIN, "link set h2 down")
    try:
        check_lost(rankwatch, started, time.monotonic())
        # Cut off from the coordinator, the agent ends its workers and itself.
        ours = rankwatch.processes
        wait_until(lambda: not ours().keys() & slurm.hosts.processes("h2"), "h2 to be left alone")
    finally:
        slurm.hosts.ip(LOGIN, "link set h2 up")
    run = started.finish()
    assert (run.causes[0], run.report["exit_status"]) == ("lost_agent", 3)


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_resume_runs_what_is_left(rankwatch: Driver, name: str) -> None:
    crash = {"command": ["bin/die", "WriteThroughNull"]}
    suite = write_suite(rankwatch, crash=crash, a=steady_suite.entry("a"), last=noting("last"))
    started = rankwatch.start("run", suite)
    started.wait_until(lambda: len(starts(rankwatch, "a")) == TESTS_PER_PART, "the long test ran")
    started.process.send_signal(signal.Signals[name])
    started.finish()
    rankwatch.assert_no_process_left()

    steady_suite.release(rankwatch)
    [journal] = started.folder.glob("journals/*.journal")
    with journal.open("ab") as cut_off:
        cut_off.write(b"RWJ\n\x40")
    run = resume(rankwatch, started.folder)
    assert (run.status, run.report["complete"]) == (1, True)
    assert (not_passed(run), len(run.outcomes)) == ({"crash": "crashed"}, TESTS_PER_PART + 2)
    assert [found["cause"] for found in run.findings if found["severity"] == "error"] == [
        "segfault"
    ]
    assert [test for test, _ in starts(rankwatch, "a")[TESTS_PER_PART:]] == [long_test("a")]

    before = run.file("report.json").read_bytes()
    assert rankwatch("report", run.folder).status == 0
    assert run.file("report.json").read_bytes() == before


def test_resume_of_a_finished_run_runs_nothing(rankwatch: Driver) -> None:
    run = rankwatch.run(write_suite(rankwatch, once=noting("once")))
    assert rankwatch("run", "--resume", run.folder).status == 0
    assert (rankwatch.directory / "order.txt").read_text() == "once\n"


def test_resume_refuses_a_run_that_goes_on(rankwatch: Driver) -> None:
    started = rankwatch.start("run", write_suite(rankwatch, a=steady_suite.entry("a")))
    started.wait_until(lambda: starts(rankwatch, "a"), "a test ran")
    assert rankwatch("run", "--resume", started.folder).status == 2
    steady_suite.release(rankwatch)
    assert started.finish().status == 0


def test_resume_refuses_what_it_cannot_carry_on(rankwatch: Driver) -> None:
    watched = rankwatch.exec("--", "true")
    assert rankwatch("run", "--resume", watched.folder).status == 2
    assert rankwatch("run", "--resume", rankwatch.directory).status == 2
    folder = rankwatch.run("--", "true").folder
    assert rankwatch("run", "--resume", folder, "--", "false").status == 2
    assert rankwatch("run", "--resume", folder, "--timeout", "1s").status == 2
    assert rankwatch("run", "--resume", folder, "--", "true").status == 0
