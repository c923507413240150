"""One MPI world with a rank on each of three hosts."""

import os
from pathlib import Path

import pytest
from mpi4py import MPI
from native import deaths

world = MPI.COMM_WORLD


@pytest.mark.parametrize("when", ["before", "after"])
def test_roll_call(when):
    Path(f"{when}.{world.rank}").write_text(str(os.getpid()))
    assert world.allgather(os.uname().nodename) == ["h1", "h2", "h3"]


def test_last_rank_faults():
    world.Barrier()
    if world.rank == 2:
        deaths.WriteThroughNull()
    world.Barrier()
