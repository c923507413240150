"""Ranks of one MPI world, which starts during collection, outside any test's limit."""

import os
import time
from pathlib import Path

import pytest
from mpi4py import MPI
from native import deaths

world = MPI.COMM_WORLD


def read_dataset():
    time.sleep(3600)


@pytest.mark.parametrize("when", ["before", "after"])
def test_roll_call(when):
    Path(f"{when}.{world.rank}").write_text(str(os.getpid()))
    assert world.allgather(world.rank) == [0, 1, 2]


def test_rank_two_dawdles():
    if world.rank == 2:
        time.sleep(1)
    Path(f"left.{world.rank}").touch()


def test_all_have_left():
    assert len(list(Path().glob("left.*"))) == world.size


def test_rank_faults():
    world.Barrier()
    if world.rank == 1:
        deaths.WriteThroughNull()
    world.Barrier()


def test_rank_calls_mpi_abort():
    if world.rank == 2:
        world.Abort(5)
    world.Barrier()


def test_rank_is_late():
    if world.rank == 2:
        read_dataset()
    world.Barrier()


def test_rank_fails_before_barrier():
    assert world.rank != 1, "shard checksum is wrong"
    world.Barrier()


def test_rank_skips_barrier():
    if world.rank == 2:
        pytest.skip("only this rank thinks so")
    world.Barrier()


def test_rank_fails_while_peers_work():
    assert world.rank != 1, "shard checksum is wrong"
    time.sleep(4)
