"""Four ranks of one MPI world, which trace their collectives through the flight recorder."""

import os
import signal
import time

import pytest
import rankwatch_recorder as recorder
from mpi4py import MPI

mpi = MPI.COMM_WORLD


@pytest.fixture
def world():
    with recorder.Communicator(1, mpi.rank, mpi.size) as communicator:
        yield communicator


def all_reduce(world, times=1):
    for _ in range(times):
        with world.collective("AllReduce", 1, "float64"):
            mpi.Allreduce(MPI.IN_PLACE, [bytearray(8), MPI.DOUBLE])


@pytest.mark.parametrize("times", [3, 5])
def test_agree(world, times):
    all_reduce(world, times)


def test_wrong_type_goes_unnoticed(world):
    with world.collective("Broadcast", 2, "int32" if mpi.rank == 1 else "float32", root=0):
        mpi.Bcast(bytearray(8))
    all_reduce(world, 20)


def test_wrong_root_fails(world):
    with world.collective("Broadcast", 8, "int8", root=int(mpi.rank == 2)):
        mpi.Barrier()
    assert mpi.rank != 2


def test_wrong_function_hangs(world):
    all_reduce(world, 11)
    if mpi.rank == 3:
        with world.collective("AllGather", 1, "float64"):
            mpi.Allgather(bytearray(8), bytearray(32))
    all_reduce(world)


def test_rank_is_killed(world):
    all_reduce(world, 2)
    if mpi.rank == 1:
        for rank in 0, 2, 3:
            mpi.recv(source=rank)
        os.kill(os.getpid(), signal.SIGKILL)
    with world.collective("Barrier"):
        mpi.send("arrived", dest=1)
        time.sleep(3600)
