"""Two ranks of real NCCL. They share a GPU by passing for two hosts, and talk over loopback."""

import os
import time
from pathlib import Path

import pytest
import torch
from mishaps import call

IS_SECOND = os.environ["RANK"] == "1"


@pytest.fixture(scope="module")
def all_reduce():
    os.environ.update(NCCL_HOSTID=os.environ["RANK"], NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
    torch.distributed.init_process_group("nccl")
    ones = torch.ones(256, device="cuda")

    def run(times=1):
        for _ in range(times):
            total = ones.clone()
            torch.distributed.all_reduce(total)
        assert total[0].item() == 2

    run()
    yield run
    torch.distributed.destroy_process_group()


def test_one_rank_faults(all_reduce):
    if IS_SECOND:
        call("Fault", 0xDEAD0000)
    all_reduce()


def test_one_rank_is_stuck(all_reduce):
    if IS_SECOND:
        call("GetStuck", 1)
    all_reduce()


def test_collectives(all_reduce):
    start = time.perf_counter()
    all_reduce(500)
    if IS_SECOND:
        Path("microseconds").write_text(str((time.perf_counter() - start) * 2000))
