"""The flight recorder: its C and Python sides, the NCCL plugin, and what findings make of them."""

import re
import shutil

import pytest
from driver import BINARY, PYTEST, PYTHON, REPOSITORY, Driver, Json, Run, words_of

MIB = 1 << 20
CHILDREN = "recorded_children.py"
PLUGIN = BINARY.parents[1] / "lib/rankwatch/librankwatch_recorder.so"


def by_test(run: Run) -> dict[str, Json]:
    findings = {finding["test"].split("::")[1]: finding for finding in run.findings}
    assert len(findings) == len(run.findings)
    return findings


def marks_of(finding: Json) -> list[str]:
    return [mark["text"] for mark in finding["marks"]]


def check_allocation(finding: Json, during: bool) -> None:
    size = (512 if during else 16) * MIB
    (allocation,) = finding["kv_allocations"]
    assert (int(allocation["bytes"]), int(allocation["tokens"])) == (size, 8192)
    assert (allocation["source"], allocation["in_flight"]) == ("recorder", during)
    totals = ("in_flight_bytes", "live_bytes", "peak_bytes", "block_bytes")
    expected = [size, 0, 0, 0] if during else [0, size, size, 8192]
    assert [int(finding["kv_trace"][name]) for name in totals] == expected
    assert ('allocating 512 MiB for "primary"' in words_of(finding)) == during
    assert "live, peak" not in words_of(finding)  # The trace's own row has the totals.
    assert marks_of(finding) == ["weights loaded"]


@pytest.mark.parametrize("how", ["killed", "outgrown"])
def test_worker_dies_around_its_kv_cache_allocation(
    rankwatch: Driver, request: pytest.FixtureRequest, how: str
) -> None:
    if how == "outgrown":
        request.getfixturevalue("small_cgroup")
    run = rankwatch.run("--", *PYTEST, CHILDREN, "-k", f"test_sampler and {how}")
    assert list(run.outcomes.values()) == ["crashed"] * 4
    for test, finding in by_test(run).items():
        assert finding["cause"] == {"killed": "killed", "outgrown": "host_oom"}[how]
        check_allocation(finding, "during" in test)
        if how == "outgrown":
            moment = "while allocating a 512" if "during" in test else "after allocating a 16"
            assert finding["summary"].endswith(f"{moment} MiB KV cache")


@pytest.mark.parametrize("witness", ["trace", "passive"])
@pytest.mark.parametrize("subcommand", ["run", "exec"])
def test_ring_outlives_sigkill(rankwatch: Driver, subcommand: str, witness: str) -> None:
    command = ["bin/recorded", "serve", "during", "killed"]
    run = rankwatch.start(subcommand, "--witness", witness, "--", *command).finish()
    check_allocation(run.finding, during=True)


def test_totals_survive_wrapping_threads_and_fork(rankwatch: Driver) -> None:
    finding = rankwatch.run("--", "bin/recorded", "wrap").finding
    trace = finding["kv_trace"]
    totals = [int(trace[f"{name}_bytes"]) for name in ("live", "peak", "in_flight", "block")]
    assert totals == [800 * MIB, 900 * MIB, 7 * MIB, 4 * 50000 * 4096]
    assert {allocation["line"] for allocation in finding["kv_allocations"]} == {"primary", "draft"}
    assert marks_of(finding) == ["parent"]
    last = finding["collectives"][-1]
    assert (int(last["position"]), int(last["count"]), last["finished"]) == (50000, 49999, True)


def test_more_processes_than_descriptors(rankwatch: Driver) -> None:
    under = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh"]
    run = rankwatch.run("--", "bin/recorded", "crowd", "1000", under=under)
    assert marks_of(run.finding) == ["the last"]
    assert sum(file.stat().st_size for file in run.file("journals").iterdir()) < 100_000


def test_bad_rings_do_the_witness_no_harm(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *PYTEST, CHILDREN, "-k", "_ring")
    assert (run.causes, run.report["complete"]) == (["killed", "killed"], True)
    assert [marks_of(finding) for finding in run.findings] == [["before", "after"], []]


def test_nothing_happens_outside_rankwatch(rankwatch: Driver) -> None:
    assert rankwatch.bare("bin/recorded", "first").stdout == "0 0\n"
    assert rankwatch.exec("--", "bin/recorded", "first").stdout == "1 1\n"
    rankwatch.environment["PYTHONPATH"] = str(REPOSITORY / "worker")
    outside = rankwatch.bare(PYTHON, "recorded_sampler.py", "during", "killed")
    assert (outside.status, outside.output) == (-9, "")


def test_limit_on_file_size_only_stops_recording(rankwatch: Driver) -> None:
    run = rankwatch.exec("--", "sh", "-c", "ulimit -f 8 && exec bin/recorded first")
    assert (run.status, run.stdout) == (0, "0 0\n")


def test_events_make_no_system_call(rankwatch: Driver) -> None:
    run = rankwatch.exec("--", "strace", "-o", "calls", "bin/recorded", "cost")
    calls = (rankwatch.directory / "calls").read_text().splitlines()
    assert run.status == 0
    assert any(call.startswith("memfd_create") for call in calls)
    assert len(calls) < 200


def test_ranks_of_a_gang(rankwatch: Driver) -> None:
    options = ["--ranks", "4", "--wireup", "mpi", "--timeout", "5s"]
    run = rankwatch.run(*options, "--", *PYTEST, "recorded_ranks.py")
    outcomes = ["passed", "passed", "passed", "failed", "timed_out", "crashed"]
    assert list(run.outcomes.values()) == outcomes
    *mismatches, killed = run.findings
    assert [(one["cause"], one["severity"], one["rank"]) for one in mismatches] == [
        ("collective_mismatch", "warning", 1),
        ("collective_mismatch", "error", 2),
        ("collective_mismatch", "error", 3),
    ]
    assert [one["summary"] for one in mismatches] == [
        "rank 1 issued Broadcast #1 with type int32 where the others issued it with type float32",
        "rank 2 issued Broadcast #1 with root 1 where the others issued it with root 0",
        "rank 3 issued AllGather #12 where the others issued AllReduce",
    ]
    assert mismatches[2]["collectives"][-1]["function"] == "AllGather"
    assert "rank 1 never arrived at Barrier #3, which ranks 0,2-3 had issued" in words_of(killed)


def test_ranks_of_a_launcher_under_exec(rankwatch: Driver) -> None:
    """mpirun kills the other ranks' witnesses as soon as one has given up."""
    test = "recorded_ranks.py::test_wrong_function_hangs"
    run = rankwatch.exec("--timeout", "4s", "--", *PYTEST, test, under=["mpirun", "-n", "4"])
    rankwatch("report", run.file(""))
    assert run.finding["summary"] == "rank 3 issued AllGather #12 where the others issued AllReduce"


def test_each_version_of_the_nccl_plugin(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *PYTEST, CHILDREN, "-k", "test_nccl")
    assert list(run.outcomes.values()) == ["passed"] * 5 + ["crashed"] * 5
    assert list(by_test(run)) == [f"test_nccl[False-{version}]" for version in range(3, 8)]
    for finding in run.findings:
        assert (
            finding["summary"] == "rank 3 issued AllGather #812 where the others issued AllReduce"
        )
        assert "rank 3: AllGather #812 (count 1024, Float32)" in finding["evidence"]
        assert "NCCL communicator 0x5f0c00000001" in words_of(finding)
        assert finding["consequences"][0]["summary"].startswith("aborted")
        assert int(finding["collectives"][-1]["position"]) == 812


@pytest.mark.parametrize(("how", "witness"), [("sleeps", "passive"), ("exits", "trace")])
def test_rank_that_never_arrived(rankwatch: Driver, how: str, witness: str) -> None:
    test = f"{CHILDREN}::test_late_rank[{how}]"
    finding = rankwatch.run("--witness", witness, "--timeout", "3s", "--", *PYTEST, test).finding
    assert (finding["cause"], finding["rank"]) == ("hang", 2)
    assert re.search(r"rank 2 never arrived at AllGather #2 .* ranks 0-1,3", words_of(finding))


@pytest.mark.parametrize(
    ("variables", "files", "seen"),
    [
        ({}, {}, str(PLUGIN.resolve())),
        ({"NCCL_PROFILER_PLUGIN": "none"}, {}, "none"),
        ({"NCCL_CONF_FILE": "own.conf"}, {"own.conf": "A=1\nNCCL_PROFILER_PLUGIN=own\n"}, "own"),
        ({"LD_LIBRARY_PATH": "/absent:."}, {"libnccl-profiler.so": ""}, "unset"),
        ({"LD_LIBRARY_PATH": "."}, {"libnccl-net.so": "ncclProfiler_v5"}, "unset"),
        ({"LD_LIBRARY_PATH": "."}, {"libnccl-net.so": "ncclNetPlugin_v9"}, str(PLUGIN.resolve())),
    ],
    ids=["offered", "off", "settings", "own_plugin", "in_network_plugin", "plain_network_plugin"],
)
def test_users_own_profiler_comes_first(
    rankwatch: Driver, variables: dict[str, str], files: dict[str, str], seen: str
) -> None:
    rankwatch.environment |= variables
    rankwatch.write(files)
    # As NCCL sees it: the variable, or else the line of its file.
    script = """ours=$NCCL_PROFILER_PLUGIN; . "$(realpath "$NCCL_CONF_FILE")"
        printf %s "${ours:-${NCCL_PROFILER_PLUGIN-unset}}" """
    assert rankwatch.exec("--", "sh", "-c", script).stdout == seen


def test_a_scripts_default_profiler_wins(rankwatch: Driver) -> None:
    script = 'printf %s "${NCCL_PROFILER_PLUGIN:-own}"'
    assert rankwatch.exec("--", "sh", "-c", script).stdout == "own"


def test_installed_package_serves_a_c_project(rankwatch: Driver) -> None:
    prefix = rankwatch.directory / "prefix"
    shutil.copy(REPOSITORY / "tests/recorded/recorded.c", rankwatch.directory)
    project = """cmake_minimum_required(VERSION 3.16)
        project(user C)
        find_package(rankwatch REQUIRED)
        add_executable(user recorded.c)
        target_link_libraries(user rankwatch::recorder pthread)"""
    rankwatch.write({"CMakeLists.txt": project})
    for command in (
        ["--install", REPOSITORY / "build", "--component", "recorder", "--prefix", prefix],
        ["-B", "user", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", "user"],
    ):
        assert rankwatch.bare("cmake", *command).status == 0
    assert rankwatch.exec("--", "user/user", "first").stdout == "1 1\n"
