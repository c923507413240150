"""What the driver, NVML and NCCL really tell of tests that go wrong."""

import json
import sys
from pathlib import Path

from driver import Driver, Run

GIB = 1 << 30


def run_mishaps(rankwatch: Driver, *names: str, options: tuple[str, ...] = ()) -> Run:
    command = [sys.executable, "-m", "pytest", *(f"mishaps.py::test_{name}" for name in names)]
    entry = {"name": "mishaps", "command": command, "gpus": 1}
    rankwatch.write({"suite.yaml": json.dumps({"entries": [entry]})})
    return rankwatch.run(*options, "suite.yaml")


def test_xid(rankwatch: Driver) -> None:
    """Xid events through NVML, and a new worker after a fault"""
    run = run_mishaps(rankwatch, "allocates", "faults", "needs_the_context")
    assert (run.finding["cause"], run.finding["test"]) == ("gpu_fault", "mishaps.py::test_faults")
    assert list(run.outcomes.values()) == ["passed", "failed", "passed"]
    assert "hit Xid" in run.finding["summary"]


def test_memory(rankwatch: Driver) -> None:
    """Device memory through NVML, and running out of it"""
    run = run_mishaps(rankwatch, "allocates", "runs_out")
    assert run.finding["cause"] == "gpu_oom"
    assert GIB <= int(run.finding["gpu_memory"][0]["peak_bytes"]) < 3 * GIB
    assert not [note for note in run.report["notes"] if "given out again" in note]


def test_dump(rankwatch: Driver) -> None:
    """A CUDA core dump names the kernel and its line"""
    run = run_mishaps(rankwatch, "faults", options=("--cuda-dump",))
    assert run.finding["kernel"] == "WriteThroughWildPointer(int*)"
    assert list(run.outcomes.values()) == ["failed"]
    assert [frame["line"] for frame in run.finding["device_stack"]] == [7, 8]
    assert list(run.file("cores").glob("*.cudacore"))


def test_retry_with_dumps(rankwatch: Driver) -> None:
    """A retry's dump gives the first finding its stack trace"""
    run = run_mishaps(rankwatch, "faults", options=("--retries", "1"))
    assert [frame["line"] for frame in run.finding["device_stack"]] == [7, 8]


def test_swallowed_fault(rankwatch: Driver) -> None:
    """A dumped fault fails a test that did not notice it"""
    run = run_mishaps(rankwatch, "swallows_its_fault", options=("--cuda-dump",))
    assert (list(run.outcomes.values()), run.causes) == (["failed"], ["gpu_fault"])


def test_stuck_kernel(rankwatch: Driver) -> None:
    """A stuck kernel's warps, from a dump that is asked for"""
    run = run_mishaps(rankwatch, "gets_stuck", options=("--cuda-dump", "--timeout", "10s"))
    assert (run.finding["cause"], run.finding["kernel"]) == ("hang", "ExchangeWithPeer()")
    assert run.finding["device_stack"][-1]["line"] == 16


def test_indices(rankwatch: Driver) -> None:
    """Workers get GPU indices"""
    rankwatch.environment.pop("CUDA_VISIBLE_DEVICES", None)
    assert run_mishaps(rankwatch, "has_an_index").status == 0


def test_holder_of_memory(rankwatch: Driver) -> None:
    """A lack of memory names the test that left an engine"""
    run = run_mishaps(rankwatch, "leaves_an_engine", "allocates", "runs_out")
    [finding] = [one for one in run.findings if one["cause"] == "gpu_oom"]
    assert finding["earlier_test"] == "mishaps.py::test_leaves_an_engine"


def test_exec(rankwatch: Driver) -> None:
    """Xid events under exec"""
    tests = ["mishaps.py::test_allocates", "mishaps.py::test_faults"]
    run = rankwatch.exec("--watch-gpus", "--", sys.executable, "-m", "pytest", *tests)
    assert "hit Xid" in run.finding["summary"]


def test_nccl_warning(rankwatch: Driver, nccl: Path) -> None:
    """NCCL's warnings on a real communicator"""
    rankwatch.environment["NCCL_LIBRARY"] = str(nccl)
    (test,) = run_mishaps(rankwatch, "misuses_nccl").report["tests"]
    assert "was dropped" in test["message"]
    (warning,) = (warning for warning in test["nccl_warnings"] if "invalid root" in warning["text"])
    assert warning["library"]["path"] == str(nccl.resolve())
    assert {library["name"] for library in test["libraries"]} == {"NCCL", "CUDA driver"}
