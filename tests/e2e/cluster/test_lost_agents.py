"""An agent or its host vanishes."""

import os
import signal
import time
from collections.abc import Callable

import pytest
import steady_suite
from driver import Driver, Started, wait_until, words_of
from hosts import LOGIN, NAMES, Hosts
from launchers import agent_on, mpirun, srun
from slurm import Slurm
from steady_suite import (
    PARTS,
    long_test,
    not_passed,
    resume,
    running,
    so_far,
    starts,
    waiting,
)


def check_lost(rankwatch: Driver, started: Started, lost_at: float) -> None:
    started.wait_until(lambda: so_far(started).causes, "the loss was reported")
    assert time.monotonic() - lost_at < 20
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
    started.wait_until(lambda: long_test(part) in running(so_far(started)), "h2's test was known")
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
    rankwatch.wait_for_files(started, "up.*", 3)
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
    for agent in reversed(agents):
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


def test_agents_on_one_machine_outlive_one_of_them(rankwatch: Driver) -> None:
    note_pid = ["sh", "-c", 'echo $$ >agent.$OMPI_COMM_WORLD_RANK; exec "$@"', "sh"]
    started = waiting(rankwatch, under=["mpirun", "-n", "3", "--enable-recovery", *note_pid])
    os.kill(int((rankwatch.directory / "agent.1").read_text()), signal.SIGKILL)
    steady_suite.release(rankwatch)
    run = started.finish()
    rankwatch.assert_no_process_left()
    assert (run.causes, run.finding["rank"], run.report["exit_status"]) == (["lost_agent"], 1, 3)
    assert len(not_passed(run)) <= 1


def kill_unnoticed(victim: int, sender: int, while_stopped: Callable[[], None]) -> None:
    """The sender wakes with messages to send, and writes to the dead socket before it reads it."""
    os.kill(sender, signal.SIGSTOP)
    while_stopped()
    time.sleep(0.5)
    os.kill(victim, signal.SIGKILL)
    time.sleep(0.5)
    os.kill(sender, signal.SIGCONT)


@pytest.mark.usefixtures("each_mpi")
def test_agent_that_writes_to_a_dead_coordinator_stops(rankwatch: Driver, slurm: Slurm) -> None:
    script = """touch up.$RANK; until [ -e go ]; do sleep 0.05; done
        for line in 1 2 3 4 5; do echo out; echo err >&2; sleep 0.05; done
        touch printed.$RANK; sleep 600"""
    under = srun(rankwatch, slurm)
    started = rankwatch.start("run", "--ranks=3", "--", "sh", "-c", script, under=under)
    rankwatch.wait_for_files(started, "up.*", 3)

    def let_ranks_print() -> None:
        rankwatch.write({"go": ""})
        rankwatch.wait_for_files(started, "printed.*", 3)

    coordinator, agent, _ = (agent_on(rankwatch, slurm.hosts, name) for name in NAMES)
    os.kill(coordinator, signal.SIGSTOP)
    kill_unnoticed(coordinator, agent, let_ranks_print)
    run = started.finish()
    rankwatch.assert_no_process_left()
    assert steady_suite.is_red(run)


@pytest.mark.usefixtures("each_mpi")
def test_coordinator_that_writes_to_a_dead_agent_goes_on(rankwatch: Driver, slurm: Slurm) -> None:
    # Rank 0 stops the coordinator, its witness's parent. That wakes to the rank's time limit, and
    # asks for the stacks of five ranks on each host.
    script = """[ $RANK != 0 ] || { kill -STOP $(cut -d' ' -f4 /proc/$PPID/stat); touch stopped; }
        sleep 6; touch overdue.$RANK; sleep 600"""
    arguments = ("--ranks=15", "--timeout=5s", "--", "sh", "-c", script)
    started = rankwatch.start("run", *arguments, under=srun(rankwatch, slurm))
    rankwatch.wait_for_files(started, "stopped", 1)
    coordinator, agent, _ = (agent_on(rankwatch, slurm.hosts, name) for name in NAMES)
    kill_unnoticed(agent, coordinator, lambda: rankwatch.wait_for_files(started, "overdue.0", 1))
    run = started.finish()
    rankwatch.assert_no_process_left()
    assert [found["host"] for found in run.findings if found["cause"] == "lost_agent"] == ["h2"]
    assert run.report["exit_status"] == 3


def test_a_test_that_lost_its_node_is_retried_on_another(rankwatch: Driver, slurm: Slurm) -> None:
    started = waiting(rankwatch, "--retry-on", "infrastructure", under=srun(rankwatch, slurm))
    [part] = [part for part in PARTS if starts(rankwatch, part)[-1][1] == "h2"]
    started.wait_until(lambda: long_test(part) in running(so_far(started)), "h2's test was known")
    os.kill(agent_on(rankwatch, slurm.hosts, "h2"), signal.SIGKILL)
    check_lost(rankwatch, started, time.monotonic())
    run = started.finish()
    assert (not_passed(run), run.report["exit_status"]) == ({long_test(part): "flaky"}, 0)
    assert (run.finding["severity"], run.finding["infrastructure"]) == ("warning", True)
    assert [test["id"] for test in run.report["tests"] if test["infrastructure"]] == [
        long_test(part)
    ]


def test_a_retry_of_the_infrastructure_moves_on(rankwatch: Driver, hosts: Hosts) -> None:
    script = "uname -n >> hosts; echo Stale file handle; exit 1"
    options = ("--infrastructure", "Stale file", "--retries", "3", "--retry-on", "infrastructure")
    run = rankwatch.run(*options, "--", "sh", "-c", script, under=mpirun(rankwatch, hosts))
    tried = (rankwatch.directory / "hosts").read_text().split()
    assert (len(tried), sorted(tried[:3]), run.report["exit_status"]) == (4, sorted(NAMES), 1)
