"""Xids, device memory and CUDA core dumps, with stand-ins for NVML and the driver."""

import json
import os
import re
from pathlib import Path

import pytest
from driver import PROGRAMS, PYTEST, REPOSITORY, Driver, Run

GIB = 1 << 30
NOT_A_PID = 1 << 23  # The kernel gives none above 1 << 22.


@pytest.fixture(autouse=True)
def node(rankwatch: Driver) -> Path:
    """The file that describes a node of two GPUs to the stand-in."""
    file = rankwatch.directory / "node"
    file.write_text("".join(f'gpu GPU-{name} "B200" 10 0 {16 * GIB}\n' for name in ("aa", "bb")))
    rankwatch.environment.pop("CUDA_VISIBLE_DEVICES", None)
    rankwatch.environment |= {
        "NVML_STAND_IN_NODE": str(file),
        "CUBINS": str(REPOSITORY / "tests/cubins"),
        "LD_LIBRARY_PATH": str(PROGRAMS.parent / "nvml_stand_in"),
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTEST_PLUGINS": "rankwatch_pytest",
    }
    return file


def describe(node: Path, line: str) -> None:
    with node.open("a") as file:
        file.write(line + "\n")


def users(*names: str) -> list[str]:
    return [*PYTEST, *(f"gpu_users.py::test_{name}" for name in names)]


def run_entry(rankwatch: Driver, command: list[str], *options: str, **keys: object) -> Run:
    entry = {"name": "gpu", "command": command} | keys
    rankwatch.write({"suite.yaml": json.dumps({"entries": [entry]})})
    return rankwatch.run(*options, "suite.yaml")


def verdicts(run: Run) -> list[tuple[str, str, str]]:
    return [(f["test"].partition("::test_")[2], f["cause"], f["severity"]) for f in run.findings]


@pytest.mark.parametrize("tier", ["trace", "passive"])
def test_fault_explains_its_test(rankwatch: Driver, tier: str) -> None:
    names = ["allocates", "fails_beside_another_gpu", "faults"]
    run = rankwatch.run("--witness", tier, "--", *users(*names, "fails_by_itself"))
    assert list(run.outcomes.values()) == ["passed"] + ["failed"] * 3
    assert verdicts(run) == [("faults", "gpu_fault", "error")]
    assert "hit Xid 31 (a GPU memory page fault) on GPU 0" in run.finding["summary"]
    assert any("Xid 43" in line for line in run.finding["evidence"])
    (memory,) = run.finding["gpu_memory"]
    assert (memory["pid"], int(memory["peak_bytes"])) == (run.finding["pid"], 2 * GIB)


def test_events_that_explain_nothing_are_warnings(rankwatch: Driver) -> None:
    names = ["fails_beside_a_corrected_error", "faults_unnoticed", "fails_by_itself"]
    run = rankwatch.run("--", *users("allocates", *names, "needs_the_context"))
    assert verdicts(run) == [(name, "gpu_fault", "warning") for name in names[:2]]
    assert run.outcomes["gpu_users.py::test_faults_unnoticed"] == "passed"
    assert "test_needs_the_context" in run.findings[1]["consequences"][0]["summary"]
    assert run.report["tests"][-1]["earlier_test"] == "gpu_users.py::test_faults_unnoticed"


def test_xid_on_a_shared_gpu_needs_the_tests_own_word(rankwatch: Driver, node: Path) -> None:
    describe(node, f"uses 0 {os.getpid()} {GIB}")
    run = rankwatch.run("--", *users("allocates", "fails_beside_an_xid", "faults"))
    assert verdicts(run) == [("faults", "gpu_fault", "error")]
    assert "others were using" in run.finding["evidence"][0]


def test_gpu_with_the_hosts_pids_counts_only_when_reserved(rankwatch: Driver) -> None:
    rankwatch.environment["SHOWN_PID"] = str(NOT_A_PID)
    command = users("allocates", "faults")
    assert run_entry(rankwatch, users("allocates", "fails_beside_an_xid")).findings == []
    run = run_entry(rankwatch, command, gpus=1)
    assert run.causes == ["gpu_fault"]
    assert [memory["pid"] for memory in run.finding["gpu_memory"]] == [0]


@pytest.mark.parametrize(("instance", "causes"), [("3", ["gpu_fault"]), ("4", [])])
def test_xid_of_a_mig_device_is_its_own(
    rankwatch: Driver, node: Path, instance: str, causes: list[str]
) -> None:
    describe(node, f"mig MIG-cc 0 3 {8 * GIB}")
    rankwatch.environment |= {"CUDA_VISIBLE_DEVICES": "MIG-cc", "INSTANCE": instance, "GPU": "2"}
    assert rankwatch.run("--", *users("allocates", "fails_beside_an_xid")).causes == causes


def test_running_out_of_memory_takes_a_gpu_and_an_error(rankwatch: Driver) -> None:
    names = ["runs_out", "aborts_out_of_memory", "aborts_after_getting_over_it"]
    run = rankwatch.run("--", *users("allocates", "quotes_running_out", *names))
    assert [(test, cause) for test, cause, _ in verdicts(run)] == list(
        zip(names, ["gpu_oom", "gpu_oom", "abort"])
    )
    assert list(run.outcomes.values())[2:] == ["failed", "crashed", "crashed"]
    assert "GPU 0 had 15.5 GiB of 16 GiB in use, 15 GiB by" in str(run.findings[0]["evidence"])
    history = run.findings[0]["gpu_memory"][0]["history"]
    assert (int(history[0]["process_bytes"]), int(history[-1]["process_bytes"])) == (
        2 * GIB,
        15 * GIB,
    )


def test_words_alone_decide_nothing(rankwatch: Driver) -> None:
    assert rankwatch.run("--", *users("needs_the_context")).findings == []


def test_fault_explains_the_death_of_a_child(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *users("child_aborts_after_a_fault"))
    assert list(run.outcomes.values()) == ["crashed"]
    assert run.finding["summary"].endswith("on GPU 0, and then aborted")
    assert run.finding["signal"] == "SIGABRT"


def test_lost_gpu_explains_the_hang_of_a_gang(rankwatch: Driver) -> None:
    rankwatch.environment["READINGS"] = "3"
    run = run_entry(rankwatch, users("rank_loses_its_gpu"), ranks=2, gpus=1, timeout="5s")
    assert list(run.outcomes.values()) == ["timed_out"]
    assert (run.finding["cause"], run.finding["rank"]) == ("gpu_fault", 1)
    assert "lost GPU 1" in run.finding["summary"]
    assert not [note for note in run.report["notes"] if "given out again" in note]


@pytest.mark.parametrize("fault", ["hang", "crash"])
@pytest.mark.parametrize("function", ["nvmlDeviceRegisterEvents", "nvmlEventSetWait_v2"])
def test_sick_nvml_does_not_touch_the_run(
    rankwatch: Driver, node: Path, fault: str, function: str
) -> None:
    describe(node, f"{fault} {function}")
    run = rankwatch.run("--", *users("faults_unnoticed", "fails_by_itself"))
    assert (run.status, list(run.outcomes.values()), run.findings) == (1, ["passed", "failed"], [])


@pytest.mark.parametrize("sickness", ["hang nvmlEventSetWait_v2", "fail nvmlEventSetWait_v2 999"])
def test_xid_that_nvml_reports_late_is_not_blamed_on_the_next_test(rankwatch: Driver, sickness):
    names = ["faults_while_nvml_is_sick", "fails_once_nvml_answers", "fails_beside_an_xid"]
    rankwatch.environment |= {"SICKNESS": sickness, "READINGS": "3"}
    run = rankwatch.run("--", *users("allocates", *names))
    assert verdicts(run) == [(names[1], "gpu_fault", "warning"), (names[2], "gpu_fault", "error")]
    assert ["earlier test" in str(each["evidence"]) for each in run.findings] == [True, False]


def test_exec_leaves_nvml_alone(rankwatch: Driver, node: Path) -> None:
    before = node.read_text()
    assert rankwatch.exec("--", *users("fails_by_itself")).status == 1
    assert node.read_text() == before


# The entry's own limit then bounds only the wait for memory.
NO_HURRY = [{"match": "*", "timeout": "2m"}]


def leaves_memory_behind(rankwatch: Driver, node: Path, timeout: str) -> None:
    """Writes a suite in which two entries take turns on one GPU."""
    leaves = f"until grep -q listed {node}; do sleep 0.01; done; sleep 0.1"
    first = ["sh", "-c", f"{leaves}; echo held 0 {4 * GIB} >> {node}; touch ended"]
    second = ["sh", "-c", f"cp {node} seen"]
    keys = {"gpus": 1, "timeout": timeout, "overrides": NO_HURRY}
    entries = [
        {"name": "first", "command": first} | keys,
        {"name": "second", "command": second} | keys,
    ]
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = "0"
    rankwatch.write({"suite.yaml": json.dumps({"entries": entries})})


def test_gpu_is_given_out_again_once_its_memory_is_free(rankwatch: Driver, node: Path) -> None:
    leaves_memory_behind(rankwatch, node, "1m")
    started = rankwatch.start("run", "suite.yaml")
    started.wait_until(
        lambda: node.read_text().partition("held")[2].count("listed") >= 8, "the witness to wait"
    )
    describe(node, "held 0 0")
    assert started.finish().status == 0
    assert "held 0 0" in (rankwatch.directory / "seen").read_text()


def test_wait_for_free_memory_has_a_bound(rankwatch: Driver, node: Path) -> None:
    leaves_memory_behind(rankwatch, node, "3s")
    run = rankwatch.run("suite.yaml")
    assert run.status == 0
    assert [note for note in run.report["notes"] if "still had 4 GiB in use" in note]


def test_last_rank_waits_for_memory_of_unknown_pids(rankwatch: Driver, node: Path) -> None:
    # The tests' own process stands for one that the driver is slow to clean up after.
    script = f"""
until [ $(grep -c 'subscribed 0' {node}) = 2 ]; do sleep 0.01; done
listed=$(grep -c 'listed 0' {node})
until [ $(grep -c 'listed 0' {node}) -gt $((listed + 3)) ]; do sleep 0.01; done
echo uses $RANK {os.getpid()} {4 * GIB} {NOT_A_PID} >> {node}
"""
    run = run_entry(
        rankwatch, ["sh", "-c", script], ranks=2, gpus=1, timeout="4s", overrides=NO_HURRY
    )
    assert run.status == 0
    assert [note for note in run.report["notes"] if "still had 4 GiB in use" in note]


@pytest.mark.parametrize("subcommand", ["run", "exec"])
def test_dump_names_the_kernel(rankwatch: Driver, subcommand: str) -> None:
    run = rankwatch.start(subcommand, "--cuda-dump", "--", *users("dumps")).finish()
    assert [finding["kernel"] for finding in run.findings] == ["sampler::top_p(float*)"] * 2
    first = run.findings[0]
    assert first["summary"].endswith("hit an illegal address in kernel sampler::top_p(float*)")
    assert "the fault was in block (5,1,0), thread (35,0,0), at the" in first["evidence"][0]
    assert [(one["function"], one["offset"]) for one in first["device_stack"]] == [
        ("called()", "64")
    ]
    assert "-lineinfo" in first["evidence"][1]
    assert {file.name for file in run.file("cores").iterdir()} == {
        f"{finding['host']}.{finding['pid']}.cudacore" for finding in run.findings
    }


def test_dumps_are_opt_in(rankwatch: Driver) -> None:
    assert rankwatch.run("--", *users("dumps")).findings == []


def test_damaged_dumps_harm_nothing(rankwatch: Driver) -> None:
    run = rankwatch.run("--cuda-dump", "--", *users("dumps_garbage"))
    assert (run.status, verdicts(run)) == (0, [("dumps_garbage", "gpu_fault", "warning")])


def test_dumps_are_kept_within_a_budget(rankwatch: Driver) -> None:
    grows = "os.truncate(f.fileno(), 600 << 20)"
    path = "os.environ['CUDA_COREDUMP_FILE'].replace('%p', str(os.getpid()))"
    program = f"import os, cuda_driver as c; f = open({path}, 'wb'); f.write(c.dump()); {grows}"
    twice = 'python3 -c "$0"; python3 -c "$0"; exit 1'
    run = rankwatch.run("--cuda-dump", "--", "sh", "-c", twice, program)
    assert len(list(run.file("cores").iterdir())) == 1
    assert any("not kept" in line for line in run.finding["evidence"])


def test_gpu_memory_that_a_test_keeps_is_its_leftover(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *users("allocates", "fails_by_itself"))
    [[left], []] = [test["left_behind"] for test in run.report["tests"]]
    assert (left["kind"], int(left["bytes"])) == ("gpu_memory", 2 * GIB)


@pytest.mark.parametrize(
    "command",
    [
        users("among_faults"),
        ["env", *users("among_faults")],
        [*users("among_faults"), "-pxdist", "-n2"],
        [PYTEST[0], "-m", "unittest", "faulting_cases"],
        ["bin/gtest_cuda"],
    ],
    ids=["pytest", "wrapped", "xdist", "unittest", "gtest"],
)
def test_three_fatal_errors_cost_three_tests(rankwatch: Driver, command: list[str]) -> None:
    run = rankwatch.run("--", *command)
    red = [test for test, outcome in run.outcomes.items() if outcome != "passed"]
    assert [re.sub(r"\D", "", test) for test in sorted(red)] == ["101", "434", "767"]
    assert len(run.outcomes) == 1000
    assert (run.status, run.causes, run.report["problems"]) == (1, ["gpu_fault"] * 3, [])
    if command == users("among_faults"):
        assert "among_faults[100] left running may have" in str(run.findings[0]["evidence"])


@pytest.mark.parametrize("option", [["--cuda-dump"], ["--retries", "1"]], ids=["asked", "retry"])
def test_a_fault_has_its_source_line(rankwatch: Driver, option: list[str]) -> None:
    run = rankwatch.run(*option, "--", *users("faults_at_a_line"))
    cpp, triton = (
        [(one["function"].partition("(")[0], one["line"]) for one in finding["device_stack"]]
        for finding in run.findings
    )
    assert cpp[:2] == [("LoadSlot", 5), ("LoadToken", 9)] and len(cpp) == 3
    assert [line for _, line in triton] == [20, 25] and triton[1][0] == "copy_page"


def test_a_dumped_fault_fails_a_test_that_did_not_notice(rankwatch: Driver) -> None:
    run = rankwatch.run("--cuda-dump", "--", *users("dumps_unnoticed", "allocates"))
    assert (run.status, list(run.outcomes.values())) == (1, ["failed", "passed"])
    assert verdicts(run) == [("dumps_unnoticed", "gpu_fault", "error")]


def test_a_stuck_kernel_is_blamed_with_its_warps(rankwatch: Driver) -> None:
    run = run_entry(rankwatch, users("waits_for_a_kernel"), "--cuda-dump", ranks=2, timeout="3s")
    finding = run.finding
    assert (finding["cause"], finding["rank"]) == ("hang", 1)
    assert finding["kernel"].startswith("SwapPages")
    assert [frame["line"] for frame in finding["device_stack"]] == [15, 32]
    warps = "its GPU has 2 warps in AwaitFlag (paging.cu:15), 6 warps in SwapPages (paging.cu:33)"
    assert warps in finding["evidence"]


def test_a_lack_of_memory_names_who_held_it(rankwatch: Driver, node: Path) -> None:
    describe(node, f"uses 0 {os.getpid()} {2 * GIB}")
    run = rankwatch.run("--", *users("leaves_an_engine", "runs_out_early"))
    [finding] = [one for one in run.findings if one["cause"] == "gpu_oom"]
    assert finding["earlier_test"] == "gpu_users.py::test_leaves_an_engine"
    assert "12 GiB in pid" in str(finding["evidence"])
    assert "held outside this worker" in str(finding["evidence"])


def test_the_xid_of_another_container_is_not_ours(rankwatch: Driver, node: Path) -> None:
    describe(node, f"held 0 {4 * GIB}")
    assert rankwatch.run("--", *users("allocates", "fails_beside_an_xid")).findings == []


def test_exec_reads_xids_when_asked(rankwatch: Driver) -> None:
    run = rankwatch.exec("--watch-gpus", "--", *users("allocates", "faults", "fails_by_itself"))
    assert verdicts(run) == [("faults", "gpu_fault", "error")]
    assert len(run.outcomes) == 3


def test_a_broken_gpu_is_given_out_no_more(rankwatch: Driver) -> None:
    breaks = "import cuda_driver as c; c.allocate(c.GIB); c.xid(79); exit(1)"
    shows = "echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER > seen"
    entries = [
        {"name": "breaks", "command": [PYTEST[0], "-c", breaks], "gpus": "all"},
        {"name": "one", "command": ["sh", "-c", shows], "gpus": 1},
        {"name": "two", "command": ["true"], "gpus": 2},
    ]
    rankwatch.write({"suite.yaml": json.dumps({"entries": entries})})
    run = rankwatch.run("suite.yaml")
    assert run.outcomes == {"breaks": "failed", "one": "passed"}
    assert "no longer fits the GPUs" in run.report["problems"][0]["summary"]
    assert (rankwatch.directory / "seen").read_text() == "1 PCI_BUS_ID\n"
    assert [note for note in run.report["notes"] if "GPU-aa" in note and "no further" in note]
