"""rankwatch-worker and configs/builtin.yaml, on a machine whose GPUs, if any, are hidden."""

import json
import re
import shutil
import struct
from pathlib import Path

import pytest
from driver import BINARY, PROGRAMS, REPOSITORY, Driver, Run, Word, has_frame, words_of

SUITE = REPOSITORY / "configs/builtin.yaml"
WORKER = BINARY.parent / "rankwatch-worker"
STAND_INS = PROGRAMS.parent / "communicator_stand_ins"
REAL_NCCL = REPOSITORY / ".venv/vendor/nvidia/nccl/lib"
STRUCK, NEXT = "Collective.AllReduce/Mpi", "Collective.AllGather/Mpi"
NO_GPU = "no NVIDIA driver|no GPU is visible|built without CUDA"


@pytest.fixture(autouse=True)
def hidden_gpus(rankwatch: Driver) -> None:
    # Naming the transport spares each launch Open MPI's search for a network.
    rankwatch.environment |= {"CUDA_VISIBLE_DEVICES": "", "OMPI_MCA_pml": "ob1"}


def run_world(rankwatch: Driver, ranks: int, *command: Word) -> Run:
    return rankwatch.run("--ranks", str(ranks), "--wireup", "mpi", "--", *command)


def inject(rankwatch: Driver, *fault: str) -> Run:
    """Strikes the last of three ranks in the first of two tests. The second must pass."""
    words = (f"--gtest_filter={STRUCK}:{NEXT}", "--fault-rank=2", f"--fault-test={STRUCK}")
    run = run_world(rankwatch, 3, WORKER, *words, "--fault", *fault)
    assert (run.status, run.outcomes[NEXT]) == (1, "passed")
    return run


def messages(run: Run) -> dict[str, str]:
    return {test["id"]: test["message"] for test in run.report["tests"]}


def test_suite_passes_on_the_host_and_skips_each_gpu_case(rankwatch: Driver) -> None:
    rankwatch.environment["PATH"] = rankwatch.environment["PATH"].removeprefix(f"{BINARY.parent}:")
    run = rankwatch.run(SUITE, under=["mpirun", "-n", "4"])
    assert (run.status, run.findings) == (0, [])

    rankwatch.bare(WORKER, "--gtest_list_tests", "--gtest_output=json:tests.json")
    suites = json.loads((rankwatch.directory / "tests.json").read_text())["testsuites"]
    ids = [f"{suite['name']}.{test['name']}" for suite in suites for test in suite["testsuite"]]
    on_gpu = [test for test in ids if test.endswith(("/Cuda", "/Nccl"))]
    assert {test.rsplit("/")[-1] for test in on_gpu} == {"Cuda", "Nccl"}
    assert run.outcomes == {test: "skipped" if test in on_gpu else "passed" for test in ids}
    assert all(re.search(NO_GPU, messages(run)[test]) for test in on_gpu)

    (log,) = run.file("output").glob("*-mpi.rank0.log")
    assert len(re.findall(r"on 4 ranks: .* bus bandwidth [\d.]+ GB/s", log.read_text())) == 5


def test_worker_is_found_beside_an_installed_rankwatch(rankwatch: Driver) -> None:
    folder = rankwatch.directory / "installed"
    folder.mkdir()
    command = (shutil.copy(BINARY, folder), "run", "--dry-run", "--json", SUITE)
    rankwatch.environment["PATH"] = "/usr/bin"
    alone = rankwatch.bare(*command)
    assert alone.status == 2
    assert "'rankwatch-worker' was not found" in alone.stderr
    (folder / WORKER.name).symlink_to(WORKER)
    entries = json.loads(rankwatch.bare(*command).stdout)["entries"]
    assert {entry["command"].split()[0] for entry in entries} == {str(folder / WORKER.name)}


def test_bandwidth_is_recorded_as_properties(rankwatch: Driver) -> None:
    flags = ("--gtest_filter=*.BusBandwidth/Mpi", "--gtest_output=json:result.json")
    assert rankwatch.bare("mpirun", "-n", "1", WORKER, *flags).status == 0
    (suite,) = json.loads((rankwatch.directory / "result.json").read_text())["testsuites"]
    assert float(suite["testsuite"][0]["AllReduce_bus_gb_per_s"]) == 0  # One rank has no link.
    assert float(suite["testsuite"][0]["Broadcast_bus_gb_per_s"]) > 0


def test_ranks_without_mpi_skip_together(rankwatch: Driver) -> None:
    run = rankwatch.run("--ranks", "2", "--", WORKER, "--gtest_filter=Collective.AllReduce/*")
    assert list(run.outcomes.values()) == ["skipped"] * 2
    assert all("wireup: mpi" in message for message in messages(run).values())


def test_world_of_one_under_a_launcher_of_several_is_refused(rankwatch: Driver) -> None:
    rankwatch.environment |= {"PMI_RANK": "1", "PMI_SIZE": "2"}
    run = rankwatch.bare(WORKER, f"--gtest_filter={STRUCK}")
    assert run.status == 2
    assert "MPI sees only one" in run.stderr


@pytest.mark.parametrize(
    ("fault", "point", "cause"),
    [
        ("crash", "collective", "segfault"),
        ("abort", "test-start", "abort"),
        ("kill", "collective", "killed"),
        ("exit", "test-end", "early_exit"),
    ],
)
def test_injected_death(rankwatch: Driver, fault: str, point: str, cause: str) -> None:
    run = inject(rankwatch, fault, "--fault-at", point)
    assert run.outcomes[STRUCK] == "crashed"
    assert (run.finding["cause"], run.finding["rank"], run.finding["test"]) == (cause, 2, STRUCK)


@pytest.mark.parametrize(
    ("fault", "cause", "text"),
    [
        (("hang", "--fault-at=collective"), "hang", "AllReduce"),
        (("wrong-collective",), "collective_mismatch", "rank 2 issued AllGather"),
    ],
)
def test_injected_deadlock(rankwatch: Driver, fault: tuple[str], cause: str, text: str) -> None:
    # Only the test that is stuck has a time limit.
    command = [str(WORKER), f"--gtest_filter={STRUCK}:{NEXT}", f"--fault-test={STRUCK}"]
    entry = {
        "command": [*command, "--fault-rank=2", "--fault", *fault],
        "ranks": 3,
        "wireup": "mpi",
        "overrides": [{"match": STRUCK, "timeout": "3s"}],
    }
    rankwatch.write({"suite.yaml": json.dumps({"entries": [entry]})})
    run = rankwatch.run("suite.yaml")
    assert (run.status, run.outcomes[NEXT]) == (1, "passed")
    assert (run.finding["cause"], run.finding["rank"], run.finding["test"]) == (cause, 2, STRUCK)
    assert text in words_of(run.finding)


def test_rank_that_skips_its_collectives_is_blamed_with_no_time_limit(rankwatch: Driver) -> None:
    finding = inject(rankwatch, "skip-collective").finding
    assert (finding["cause"], finding["rank"], finding["test"]) == ("rank_failed", 2, STRUCK)


@pytest.mark.parametrize(
    ("fault", "ranks", "text"),
    [
        (("corrupt",), [2], "element 0 has the bits"),
        (("setup",), [0, 1, 2], "mpi: rank 2: injected set-up fault"),
        (("crash", "--fault-at=kv-allocated"), [2], "the fault was not injected"),
    ],
)
def test_injected_failure(rankwatch: Driver, fault: tuple[str], ranks: list, text: str) -> None:
    run = inject(rankwatch, *fault)
    assert (run.outcomes[STRUCK], run.findings) == ("failed", [])
    assert sorted(run.report["tests"][0]["failed_ranks"]) == ranks
    assert text in messages(run)[STRUCK]


def test_death_after_the_kv_cache_allocation(rankwatch: Driver) -> None:
    test = "SamplerBeams.ReadsEachBeamsHistoryThroughTheIndirectionTable/Host"
    fault = ("--fault=crash", "--fault-at=kv-allocated")
    finding = rankwatch.run("--", WORKER, f"--gtest_filter={test}", *fault).finding
    assert (finding["cause"], finding["test"]) == ("segfault", test)
    assert has_frame(finding["native_stack"], "InjectFault")
    assert int(finding["kv_allocations"][-1]["bytes"]) > 0


@pytest.mark.parametrize(
    ("words", "text"),
    [
        (["--fault=melt"], "melt not in {abort,"),
        (["--fault=crash", "--fault-at=dawn"], "dawn not in {collective,"),
        (["--fault=corrupt", "--fault-at=test-end"], "has a place of its own"),
        (["--fault=crash", "--fault-rank=1"], "there is no rank 1"),
        (["--fault=crash", "--fault-rank=-1"], "--fault-rank"),
        (["--fault=crash", "--fault-test=Nothing.*"], "matches no test"),
        (["--fault-rank=0"], "requires --fault"),
        (["--falt=crash"], "--falt"),
    ],
)
def test_mistakes_are_refused(rankwatch: Driver, words: list[str], text: str) -> None:
    run = rankwatch.bare(WORKER, *words)
    assert (run.status, run.stdout) == (2, "")
    assert text in run.stderr


def test_help_has_googletests_flags_and_the_faults(rankwatch: Driver) -> None:
    run = rankwatch.bare(WORKER, "--help")
    assert run.status == 0
    assert all(word in run.stdout for word in ("--gtest_filter", "kv-allocated", "skip-collective"))


def test_planted_bug_in_the_ulysses_layout_is_caught(rankwatch: Driver) -> None:
    mutant = PROGRAMS.parent / "communicator_mutants/ulysses_mutant"
    run = run_world(rankwatch, 2, mutant, f"--gtest_filter=*Ulysses*:{STRUCK}-*/Nccl")
    assert run.outcomes == {
        "CommunicatorLogic.UlyssesLayoutHoldsForAnyNumberOfRanks": "failed",
        "Collective.Ulysses/Mpi": "failed",
        STRUCK: "passed",
    }
    assert "in ScatterHeads of [3, 7, 6, 5]" in messages(run)["Collective.Ulysses/Mpi"]


def test_worker_holds_code_for_both_architectures() -> None:
    cache = (PROGRAMS.parents[1] / "CMakeCache.txt").read_text()
    if "RANKWATCH_HAS_CUDA:INTERNAL=ON" not in cache:
        assert not shutil.which("nvcc") or "RANKWATCH_CUDA:BOOL=OFF" in cache
        pytest.skip("built without CUDA")
    # Each kernel image is an ELF file for machine 190. From ABI version 8 on, the architecture is
    # the second byte of its flags; before that, the first.
    data = WORKER.read_bytes()
    starts = [found.start() for found in re.finditer(b"\x7fELF\x02\x01", data)]
    images = [start for start in starts if struct.unpack_from("<H", data, start + 18) == (190,)]
    assert {data[start + 48 + (data[start + 8] >= 8)] for start in images} >= {90, 100}


@pytest.fixture
def without_gpu(rankwatch: Driver) -> Path:
    """The communicator suite with stand-ins for the CUDA runtime, two GPUs and NCCL."""
    if not (STAND_INS / "worker_without_gpu").exists():
        pytest.skip("built without CUDA")
    rankwatch.environment |= {"LD_LIBRARY_PATH": str(STAND_INS), "STAND_IN_GPUS": "2"}
    return STAND_INS / "worker_without_gpu"


def test_nccl_backend_on_stand_ins_with_a_shared_gpu(rankwatch: Driver, without_gpu: Path) -> None:
    rankwatch.environment["STAND_IN_NCCL_VERSION"] = "23003"
    run = run_world(rankwatch, 3, without_gpu, "--gtest_filter=*/Nccl-*Bandwidth*")
    assert (run.status, list(run.outcomes.values())) == (0, ["passed"] * 10)


@pytest.mark.parametrize(
    ("setting", "outcome", "text"),
    [
        (
            {"STAND_IN_GPUS": "1", "STAND_IN_NCCL_VERSION": "22809"},
            "skipped",
            "ranks share a GPU, which takes NCCL 2.30.3, and this is NCCL 2.28.9",
        ),
        ({"STAND_IN_CUDA_ERROR": "100"}, "skipped", "no GPU is visible"),
        ({"STAND_IN_CUDA_ERROR": "35"}, "failed", "cudaGetDeviceCount returned CUDA error 35"),
        ({"STAND_IN_NCCL_ASYNC_RANK": "1"}, "failed", "NCCL error 6: the stand-in's error"),
    ],
)
def test_absence_is_a_skip_and_an_error_a_failure(
    rankwatch: Driver, without_gpu: Path, setting: dict[str, str], outcome: str, text: str
) -> None:
    rankwatch.environment |= setting
    test = "Collective.AllGather/Nccl"
    run = run_world(rankwatch, 2, without_gpu, f"--gtest_filter={test}")
    assert run.outcomes == {test: outcome}
    assert text in run.report["tests"][0]["details"] + messages(run)[test]


def test_error_of_the_real_nccl_keeps_its_code(rankwatch: Driver, without_gpu: Path) -> None:
    if not REAL_NCCL.exists():
        pytest.skip("NCCL's wheel is not unpacked")
    rankwatch.environment |= {"LD_LIBRARY_PATH": str(REAL_NCCL), "NCCL_SOCKET_IFNAME": "lo"}
    run = rankwatch.bare(without_gpu, "--gtest_filter=Collective.AllReduce/Nccl")
    assert run.status == 1
    assert "returned NCCL error 1: unhandled cuda error" in run.stdout
    assert f"({REAL_NCCL}/libnccl.so.2)" in run.stdout
