"""Tests whose ranks come from a launcher of their own. As a script, one such rank."""

import os
import subprocess
import sys
import time

import pytest


def refuse_configuration(world):
    world.Abort(3)


def load_weights():
    time.sleep(3600)


def run_rank(way):
    from mpi4py import MPI

    world = MPI.COMM_WORLD
    world.Barrier()
    if world.rank == 1:
        refuse_configuration(world) if way == "aborts" else load_weights()
    world.Barrier()


def monitor():
    """Starts ranks and looks after them from time to time, as torchrun does."""
    script = "import os, own_ranks, socket\n" + (
        "ends = socket.socketpair()\n"
        "own_ranks.load_weights() if os.environ['RANK'] == '1' else ends[0].recv(1)"
    )
    ranks = [
        subprocess.Popen([sys.executable, "-c", script], env=os.environ | {"RANK": str(rank)})
        for rank in range(3)
    ]
    while any(rank.poll() is None for rank in ranks):
        time.sleep(0.1)


@pytest.mark.parametrize("way", ["aborts", "hangs"])
def test_mpirun(way):
    subprocess.run(["mpirun", "-n", "3", sys.executable, __file__, way], check=True)


def test_monitor():
    subprocess.run([sys.executable, "-c", "import own_ranks; own_ranks.monitor()"], check=True)


if __name__ == "__main__":
    run_rank(sys.argv[1])
