"""A real torch.distributed job. Set RANKWATCH_TORCH_PYTHON to a Python with PyTorch to run it."""

import os
import socket

import pytest
from driver import Driver, has_frame

TORCH_PYTHON = os.environ.get("RANKWATCH_TORCH_PYTHON", "")


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.mark.skipif(not TORCH_PYTHON, reason="RANKWATCH_TORCH_PYTHON names no Python with PyTorch")
def test_crash_under_torchrun_is_one_finding(rankwatch: Driver) -> None:
    rankwatch.environment["GLOO_SOCKET_IFNAME"] = "lo"
    del rankwatch.environment["PYTHONPYCACHEPREFIX"]  # Or all of PyTorch is compiled again.
    torchrun = [TORCH_PYTHON, "-m", "torch.distributed.run", "--nproc-per-node=3"]
    rendezvous = ["--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    run = rankwatch.exec("--", *torchrun, *rendezvous, "torch_job.py")

    finding = run.finding
    assert (finding["cause"], finding["severity"], finding["rank"]) == ("segfault", "error", 1)
    assert has_frame(finding["native_stack"], "WriteThroughNull")
    assert has_frame(finding["python_stack"], "fused_attention")
    assert run.status == 1
    rankwatch.assert_no_process_left()


@pytest.mark.skipif(not TORCH_PYTHON, reason="RANKWATCH_TORCH_PYTHON names no Python with PyTorch")
def test_spawned_ranks_have_their_own_numbers(rankwatch: Driver) -> None:
    rankwatch.environment["GLOO_SOCKET_IFNAME"] = "lo"
    del rankwatch.environment["PYTHONPYCACHEPREFIX"]
    command = [TORCH_PYTHON, "-m", "pytest", "torch_spawn.py"]
    run = rankwatch.run("--stall-timeout", "4s", "--", *command)

    assert list(run.outcomes.values()) == ["crashed", "failed", "failed", "timed_out", "passed"]
    assert run.causes == ["segfault", "python_exception", "gpu_oom", "hang"]
    for finding in run.findings:
        assert (finding["rank"], finding["unranked"]) == (1, False)
        assert has_frame(finding["python_stack"], "fused_attention")
    assert [link["place"] for link in run.findings[-1]["wait_chain"]][-2:] == [
        "barrier",
        "fused_attention",
    ]
