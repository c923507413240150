"""Ranks that spin in MPI, with a peer that works and with one that does not."""

import threading
import time

from mpi4py import MPI
from working import SLOW_S
from working import test_works_by_computing as compute

WORLD = MPI.COMM_WORLD


def test_one_rank_works() -> None:
    if WORLD.rank == 1:
        compute()
    WORLD.Barrier()


def test_collectives_advance() -> None:
    end = time.monotonic() + SLOW_S
    while WORLD.allreduce(time.monotonic() < end):
        pass
    while WORLD.allreduce(time.monotonic() < end + SLOW_S):
        time.sleep(0.2)


def test_one_rank_is_stuck() -> None:
    if WORLD.rank == 1:
        threading.Event().wait()
    WORLD.Barrier()
