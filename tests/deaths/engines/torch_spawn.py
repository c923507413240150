"""Ranks that PyTorch spawns for a test."""

import ctypes
import time
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
import torch.multiprocessing as mp


def fused_attention(how: str) -> None:
    if how == "crashes":
        ctypes.string_at(0)
    if how == "hangs":
        time.sleep(600)
    if how == "lacks_memory":
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
    torch.ones(2) @ torch.ones(3)


def main(index: int, store: Path, how: str) -> None:
    dist.init_process_group("gloo", init_method=f"file://{store}", rank=index, world_size=2)
    for _ in range(30 if how == "is_slow" else 0):
        dist.barrier()
        time.sleep(0.3)
    if index == 1 and how != "is_slow":
        fused_attention(how)
    dist.barrier()


@pytest.mark.parametrize("how", ["crashes", "raises", "lacks_memory", "hangs", "is_slow"])
def test_spawn(tmp_path: Path, how: str) -> None:
    mp.spawn(main, args=(tmp_path / "store", how), nprocs=2)
