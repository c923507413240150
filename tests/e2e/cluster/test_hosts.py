"""mpirun over three hosts whose clocks are minutes apart."""

import stat
from pathlib import Path

import mixed_suite
import pytest
from driver import BINARY, Driver, Run, has_frame
from hosts import NAMES, Hosts
from launchers import PYTEST, mpirun, noting, places, pytest_entry, write_suite

LAUNCHER_VARIABLES = (
    "OMPI_COMM_WORLD_",
    "OMPI_MCA_ess",
    "OMPI_MCA_orte_",
    "PMIX_",
    "PRTE_LAUNCHED",
)


@pytest.mark.usefixtures("each_mpi")
def test_mixed_suite(rankwatch: Driver, hosts: Hosts) -> None:
    under = mpirun(rankwatch, hosts, "-x", "CUDA_VISIBLE_DEVICES=0,1")
    mixed_suite.check(rankwatch, rankwatch.run(mixed_suite.write(rankwatch), under=under))


@pytest.mark.usefixtures("each_mpi")
def test_controllers_use_mpi_by_themselves(rankwatch: Driver, hosts: Hosts) -> None:
    suite = write_suite(rankwatch, own=pytest_entry("own_mpi.py", ranks=3, wireup="none"))
    oversubscribe = ["-x", "OMPI_MCA_rmaps_base_oversubscribe"]
    oversubscribe += ["-x", "PRTE_MCA_rmaps_default_mapping_policy"]
    run = rankwatch.run(suite, under=mpirun(rankwatch, hosts, *oversubscribe))
    assert list(run.outcomes.values()) == ["passed"] * 3
    assert (run.findings, run.status) == ([], 0)


def test_ranks_from_the_environment(rankwatch: Driver, hosts: Hosts) -> None:
    suite = write_suite(rankwatch, six=noting("six", ranks=6))
    assert rankwatch.run(suite, under=mpirun(rankwatch, hosts, per_host=2)).status == 0
    names = ["RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_WORLD_SIZE"]
    found = [
        (place["host"], *(int(place["environment"][name]) for name in names))
        for place in places(rankwatch, "six")
    ]
    assert found == [(NAMES[rank // 2], rank, 6, rank % 2, 2) for rank in range(6)]


@pytest.mark.usefixtures("each_mpi")
def test_world_with_uneven_hosts(rankwatch: Driver, hosts: Hosts) -> None:
    suite = write_suite(rankwatch, five=noting("five", ranks=5, wireup="mpi", gpus=1))
    under = mpirun(rankwatch, hosts, "-x", "CUDA_VISIBLE_DEVICES=0,1", per_host=2)
    assert rankwatch.run(suite, under=under).status == 0
    found = places(rankwatch, "five")
    assert [place["rank"] for place in found] == list(range(5))
    for place in found:
        beside = [other["rank"] for other in found if other["host"] == place["host"]]
        assert len(place["gpus"]) == len(beside)
        assert int(place["environment"]["OMPI_COMM_WORLD_LOCAL_RANK"]) == beside.index(
            place["rank"]
        )


def test_first_death_is_the_cause_whatever_the_clocks(rankwatch: Driver, hosts: Hosts) -> None:
    # Rank 1 dies first. Its host's clock is behind in one layout and ahead in the other.
    for order in ("h1,h2,h3", "h1,h3,h2"):
        under = [*mpirun(rankwatch, hosts)[:-4], "-H", order, "-n", "3", "--map-by", "seq"]
        run = rankwatch.run(
            "--ranks=3", "--", *PYTEST, "env_ranks.py::test_death_spreads", under=under
        )
        finding = run.finding
        assert (finding["cause"], finding["rank"]) == ("segfault", 1)
        assert finding["host"] == order.split(",")[1]
        assert sorted(peer["rank"] for peer in finding["consequences"]) == [0, 2]
        assert run.report["duration_s"] < 120
        for file in rankwatch.directory.glob("listening.*"):
            file.unlink()


def test_hang_on_a_remote_rank(rankwatch: Driver, hosts: Hosts) -> None:
    victim = "mpi_ranks.py::test_rank_is_late"
    gang = pytest_entry(victim, ranks=3, wireup="mpi", timeout="3s", startup_timeout="none")
    run = rankwatch.run(write_suite(rankwatch, gang=gang), under=mpirun(rankwatch, hosts))
    assert run.outcomes == {victim: "timed_out"}
    assert (run.finding["cause"], run.finding["host"], run.finding["rank"]) == ("hang", "h3", 2)
    assert has_frame(run.finding["python_stack"], "read_dataset")


def test_run_needs_no_shared_folder(rankwatch: Driver, hosts: Hosts, tmp_path: Path) -> None:
    out = hosts.local / tmp_path.name
    script = 'echo "hello from $(hostname)"; [ $RANK != 2 ] || exec bin/die WriteThroughNull'
    command = [BINARY, "run", "--out", out, "--ranks=3", "--", "sh", "-c", script]
    ended = rankwatch.bare(*mpirun(rankwatch, hosts), *command)
    run = Run(ended.status, ended.stdout, ended.stderr, hosts.path_on("h1", out))
    assert (run.status, run.finding["cause"], run.finding["host"]) == (1, "segfault", "h3")
    assert "hello from h3" in "".join(log.read_text() for log in run.file("output").iterdir())
    assert [name for name in NAMES if hosts.path_on(name, out).exists()] == ["h1"]


@pytest.mark.usefixtures("each_mpi")
def test_worker_inherits_nothing_of_the_launcher(rankwatch: Driver, hosts: Hosts) -> None:
    tuning = {"OMPI_MCA_btl": "self,tcp", "OMPI_MCA_pml": "ob1", "UCX_TLS": "tcp"}
    exported = [word for item in tuning.items() for word in ("-x", "=".join(item))]
    suite = write_suite(rankwatch, all=noting("all", ranks=3))
    wrapper = ["sh", "-c", '"$@"; exit', "sh"]
    under = [*mpirun(rankwatch, hosts, "--bind-to", "hwthread", *exported), *wrapper]
    assert rankwatch.run(suite, under=under).status == 0
    assert rankwatch.bare(*noting("alone")["command"]).status == 0

    [alone] = places(rankwatch, "alone")
    for place in places(rankwatch, "all"):
        assert [name for name in place["environment"] if name.startswith(LAUNCHER_VARIABLES)] == []
        assert tuning.items() <= place["environment"].items()
        assert place["cpus"] == alone["cpus"]
        assert len(place["descriptors"]) == len(alone["descriptors"]), place["descriptors"]


def test_nothing_is_open_to_other_users(rankwatch: Driver, hosts: Hosts) -> None:
    def listening(host: str, kind: str) -> list[str]:
        lines = rankwatch.bare(*hosts.on(host), "ss", "-Hlnp", kind).stdout.splitlines()
        return [line for line in lines if '"rankwatch' in line]

    rankwatch.write({"steady.sh": "touch up.$OMPI_COMM_WORLD_RANK; sleep 1h"})
    under = ["sh", "-c", 'umask 0; exec "$@"', "sh", *mpirun(rankwatch, hosts)]
    started = rankwatch.start(
        "run", "--ranks=3", "--wireup=mpi", "--", "sh", "steady.sh", under=under
    )
    rankwatch.wait_for_files(started, "up.*", 3)

    assert stat.S_IMODE(started.folder.stat().st_mode) == 0o700
    for name in NAMES:
        folders = list(hosts.path_on(name, hosts.local).glob("rankwatch-*"))
        assert {stat.S_IMODE(folder.stat().st_mode) for folder in folders} == {0o700}
        assert [line for line in listening(name, "--unix") if " @" in line] == []
        # Open MPI's TCP transport listens in the agent, as in any MPI program, for IPv4 and IPv6.
        assert [line.count("pid=") for line in listening(name, "--tcp")] in ([1], [1, 1])


def test_one_machine_needs_no_tcp_port(rankwatch: Driver, hosts: Hosts) -> None:
    under = [*hosts.on("h1", rankwatch.directory), "mpirun", "-n", "2"]
    run = rankwatch.run("--", "sh", "-c", "! ss -Hltnp | grep '\"rankwatch'", under=under)
    assert run.status == 0


@pytest.mark.usefixtures("each_mpi")
def test_exec_as_each_rank_gives_one_report(rankwatch: Driver, hosts: Hosts) -> None:
    tests = [mixed_suite.BEFORE, mixed_suite.AFTER]
    run = rankwatch.exec("--", *PYTEST, *tests, under=mpirun(rankwatch, hosts))
    assert run.outcomes == dict.fromkeys(tests, "passed")
    assert (run.status, run.report["complete"], run.findings) == (0, True, [])
    assert run.report["duration_s"] < 120


@pytest.mark.usefixtures("each_mpi")
def test_exec_blames_the_rank_that_died_and_not_mpirun(rankwatch: Driver, hosts: Hosts) -> None:
    before, victim, after = mixed_suite.BEFORE, mixed_suite.VICTIM, mixed_suite.AFTER
    run = rankwatch.exec("--", *PYTEST, before, victim, after, under=mpirun(rankwatch, hosts))
    rankwatch.assert_no_process_left()
    assert run.outcomes == {before: "passed", victim: "crashed", after: "not_run"}
    assert (run.finding["cause"], run.finding["host"], run.finding["rank"]) == ("segfault", "h3", 2)
    assert run.status != 0
