"""The ranks of one MPI world. Needs mpi4py."""

from mpi4py import MPI

world = MPI.COMM_WORLD


def test_all_reduce():
    assert world.allreduce(world.rank) == sum(range(world.size))


def test_broadcast_reaches_all_nodes():
    weights = bytes(range(256)) * 4096
    assert world.bcast(weights if world.rank == 0 else None) == weights
