"""Real vLLM: its recorded journals, and with RANKWATCH_VLLM_PYTHON the engine itself."""

import os
import shutil
from pathlib import Path

import pytest
from driver import REPOSITORY, Driver, Run, has_frame

SUITE = REPOSITORY / "tests/vllm"
VLLM_PYTHON = os.environ.get("RANKWATCH_VLLM_PYTHON", "")

# For each fault: the outcomes, the cause, its function, and how many tests follow from it.
FAULTS = {
    "none": ("passed passed passed", None, None, 0),
    "load": ("failed failed failed", "python_exception", "load_weights", 2),
    "crash": ("passed crashed failed", "segfault", "fused_attention", 1),
    "raise": ("passed timed_out passed", "python_exception", "fused_attention", 0),
    "sample": ("passed failed failed", "python_exception", "sample", 1),
    "hang": ("passed timed_out passed", "hang", "fused_attention", 0),
}


def assert_explained(run: Run, fault: str) -> None:
    outcomes, cause, function, followers = FAULTS[fault]
    assert " ".join(run.outcomes.values()) == outcomes
    assert run.causes == ([cause] if cause else [])
    for finding in run.findings:
        rank = 0 if fault == "sample" else 1
        assert (finding["rank"], finding["process_name"]) == (rank, f"VLLM::Worker_TP{rank}")
        assert has_frame(finding["python_stack"], function)
        assert len(finding["followers"]) == followers
        assert bool(finding["kv_allocations"]) == (fault != "load")
        assert "APIServer" not in finding["last_output"]


def replayed(rankwatch: Driver, fault: str) -> Run:
    folder = shutil.copytree(SUITE / "runs" / fault, rankwatch.directory / "run")
    assert rankwatch("report", folder).status == 0
    return Run(0, rankwatch("show", folder).stdout, "", folder)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_recorded_run_is_explained(rankwatch: Driver, fault: str) -> None:
    assert_explained(replayed(rankwatch, fault), fault)


@pytest.mark.skipif(not VLLM_PYTHON, reason="RANKWATCH_VLLM_PYTHON names no Python with vLLM")
@pytest.mark.xdist_group("vllm")
@pytest.mark.parametrize("fault", FAULTS)
def test_the_real_engine_is_explained(rankwatch: Driver, fault: str) -> None:
    for file in SUITE.glob("*.py"):
        shutil.copy(file, rankwatch.directory)
    rankwatch.environment["FAULT"] = fault
    del rankwatch.environment["PYTHONPYCACHEPREFIX"]  # Or all of vLLM is compiled again.
    segments = set(Path("/dev/shm").glob("psm_*"))
    command = [VLLM_PYTHON, "-m", "pytest", "test_serving.py"]
    assert_explained(
        rankwatch.start("run", "--stall-timeout", "20s", "--", *command).finish(900), fault
    )
    assert set(Path("/dev/shm").glob("psm_*")) <= segments
