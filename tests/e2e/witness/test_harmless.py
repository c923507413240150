"""Nothing harmless raises an alarm, and watching does not change the watched."""

import json
import os
import re
from collections.abc import Sequence

import pytest
from driver import PYTEST, VICTIMS, Driver, Json, Run, junit_cases

HEALTHY = re.findall(r"^def (test_\w+)", (VICTIMS / "harmless.py").read_text(), re.MULTILINE)

# As under nohup, or a CI agent that blocks a signal.
ODD_SIGNALS = ("env", "--ignore-signal=HUP", "--block-signal=USR2")


def assert_all_is_well(run: Run) -> None:
    assert run.findings == []
    assert set(run.outcomes.values()) == {"passed"}
    assert run.status == 0


@pytest.mark.parametrize("test", HEALTHY)
def test_healthy_test_passes(rankwatch: Driver, test: str) -> None:
    assert_all_is_well(rankwatch.run("--", *PYTEST, f"harmless.py::{test}"))


def test_healthy_tests_pass_in_the_passive_tier(rankwatch: Driver) -> None:
    # This tier cannot see who sends a signal, so it warns of a child's SIGABRT if it meets one.
    command = [*PYTEST, "harmless.py", "--deselect=harmless.py::test_ends_own_child[SIGABRT]"]
    assert_all_is_well(rankwatch.run("--witness", "passive", "--", *command))


def test_test_may_close_every_descriptor(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *PYTEST, "-s", "-p", "no:faulthandler", "closes_descriptors.py")
    assert_all_is_well(run)
    assert len(run.outcomes) == 2


@pytest.mark.parametrize("witness", ["trace", "passive"])
@pytest.mark.parametrize("test", ["Expects.FastDeaths", "Expects.ThreadsafeDeaths"])
def test_death_test_is_no_death(rankwatch: Driver, test: str, witness: str) -> None:
    run = rankwatch.run("--witness", witness, "--", "bin/gtest_deaths", f"--gtest_filter={test}")
    assert_all_is_well(run)
    assert list(run.outcomes) == [test]


def test_death_test_that_a_passive_scan_meets_late_is_no_death(rankwatch: Driver) -> None:
    command = ("bin/gtest_deaths", "--gtest_filter=Expects.*", "--gtest_repeat=50")
    assert_all_is_well(rankwatch.run("--witness", "passive", "--", *command))


@pytest.mark.parametrize(
    "command",
    [["bin/leak_checked"], ["bin/die", "FaultThenJumpOut"], ["bin/die", "FaultThenRepair"]],
    ids=lambda command: command[-1],
)
def test_healthy_command_passes(rankwatch: Driver, command: list[str]) -> None:
    assert_all_is_well(rankwatch.run("--", *command))


@pytest.mark.parametrize(
    "script",
    ["exec bin/die GiveUp", "exit 139", "sleep 3600 & kill -KILL $!; wait $!"],
    ids=["exit_3", "exit_139", "ends_own_child"],
)
def test_failed_command_is_an_outcome_not_a_finding(rankwatch: Driver, script: str) -> None:
    run = rankwatch.run("--", "sh", "-c", script)
    assert (list(run.outcomes.values()), run.findings, run.status) == (["failed"], [], 1)


def changed_variables(before: dict[str, str], after: dict[str, str]) -> set[str]:
    """Names only, so that a failure prints no token."""
    changed = {name for name, _ in before.items() ^ after.items()}
    return {name for name in changed if not name.startswith("RANKWATCH_")}


@pytest.mark.parametrize("subcommand", ["run", "exec"])
def test_pytest_sees_the_same_process(rankwatch: Driver, subcommand: str) -> None:
    def description() -> Json:
        file = rankwatch.directory / "description.json"
        found = json.loads(file.read_text())
        file.unlink()
        return found

    # With no launcher, not even a launcher's variables may go.
    rankwatch.environment |= {"PYTHONPATH": "/opt/models", "OMPI_MCA_btl": "self,tcp"}
    rankwatch.bare(*PYTEST, "introspect.py")
    alone = description()
    rankwatch.start(subcommand, "--", *PYTEST, "introspect.py").finish()
    watched = description()

    environment = watched.pop("environment")
    changed = changed_variables(alone.pop("environment"), environment)
    python_path = environment["PYTHONPATH"].split(":")
    assert changed <= {"PYTHONPATH", "NCCL_CONF_FILE"}
    assert "/opt/models" in python_path
    assert watched == alone


@pytest.mark.parametrize("under", [(), ODD_SIGNALS], ids=["usual", "odd"])
@pytest.mark.parametrize("subcommand", ["run", "exec"])
def test_command_inherits_the_same_signal_state(
    rankwatch: Driver, subcommand: str, under: Sequence[str]
) -> None:
    def signal_state(name: str) -> list[str]:
        status = (rankwatch.directory / name).read_text()
        return re.findall(r"^Sig(?:Blk|Ign|Cgt):.*", status, re.MULTILINE)

    rankwatch.bare(*under, "cp", "/proc/self/status", "alone")
    rankwatch.start(subcommand, "--", "cp", "/proc/self/status", "watched", under=under).finish()
    assert len(signal_state("alone")) == 3
    assert signal_state("watched") == signal_state("alone")


@pytest.mark.usefixtures("mount_namespace")
def test_processes_are_unmoved_by_naming_their_tracer_to_yama(rankwatch: Driver) -> None:
    """Only Yama's setting is a stand-in: each new process really makes the call."""
    script = """mount -t tmpfs tmpfs /proc/sys/kernel && mkdir /proc/sys/kernel/yama &&
        echo 1 >/proc/sys/kernel/yama/ptrace_scope && exec "$@" """
    under = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh"]
    assert_all_is_well(rankwatch.run("--", *PYTEST, "harmless.py", under=under))


@pytest.mark.parametrize("suite", ["test_subprocess", "test_multiprocessing_fork"])
def test_cpython_suites_end_the_same(rankwatch: Driver, suite: str) -> None:
    python = os.environ.get("RANKWATCH_CPYTHON")
    if not python:
        pytest.skip("RANKWATCH_CPYTHON does not name a Python that has its `test` package")

    def outcomes(file: str) -> dict[str | None, list[str]]:
        cases = junit_cases(rankwatch.directory / file)
        return {case.get("name"): [child.tag for child in case] for case in cases}

    command = [python, "-m", "test", suite, "--junit-xml"]
    bare = rankwatch.start_bare(*command, "bare.xml").finish(900)
    run = rankwatch.start("run", "--", *command, "watched.xml").finish(900)
    assert outcomes("watched.xml") == outcomes("bare.xml") != {}
    assert bool(run.status) == bool(bare.status)
    assert [each["summary"] for each in run.findings if each["severity"] == "error"] == []
