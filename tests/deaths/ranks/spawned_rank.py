"""A rank made by MPI_Comm_spawn dies. It starts during collection, outside the test's limit."""

import sys

from mpi4py import MPI
from native import deaths

if __name__ == "__main__":
    MPI.Comm.Get_parent().recv(source=0)
    deaths.WriteThroughNull()

executor = MPI.COMM_SELF.Spawn(sys.executable, [__file__], maxprocs=1)


def test_request():
    executor.send("prompt", dest=0)
    assert executor.recv(source=0) == "completion"
