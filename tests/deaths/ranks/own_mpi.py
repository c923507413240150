"""A worker that uses MPI by itself, and is no rank of anybody's world."""

import subprocess
import sys

GATHER = "from mpi4py import MPI; assert MPI.COMM_WORLD.allgather(1) == [1, 1]"
ANSWER = """
from mpi4py import MPI
parent = MPI.Comm.Get_parent()
parent.send(MPI.COMM_WORLD.size, dest=0)
parent.Disconnect()
"""


def test_mpirun():
    command = ["mpirun", "--oversubscribe", "-n", "2", sys.executable, "-c", GATHER]
    subprocess.run(command, check=True)


def test_init():
    from mpi4py import MPI

    assert MPI.COMM_WORLD.size == 1


def test_spawn():
    from mpi4py import MPI

    children = MPI.COMM_SELF.Spawn(sys.executable, ["-c", ANSWER], maxprocs=2)
    assert [children.recv(source=rank) for rank in range(2)] == [2, 2]
    children.Disconnect()
