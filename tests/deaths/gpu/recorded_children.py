"""Tests whose own processes use the flight recorder, or an NCCL that has its plugin."""

import ctypes
import fcntl
import os
import random
import signal
import socket
import subprocess
import sys
import time
from multiprocessing import get_context
from pathlib import Path

import pytest
import rankwatch_recorder as recorder

BROADCAST, ALL_GATHER, ALL_REDUCE, SEND = range(4)
INT8, FLOAT32 = 0, 7
fork = get_context("fork")


@pytest.mark.parametrize("language", ["c", "python"])
@pytest.mark.parametrize("when", ["during", "after"])
@pytest.mark.parametrize("how", ["killed", "outgrown"])
def test_sampler(how, when, language):
    workers = {"c": ["bin/recorded", "serve"], "python": [sys.executable, "recorded_sampler.py"]}
    worker = workers[language]
    enter = 'echo $$ > "$SMALL_CGROUP/cgroup.procs" && ' if how == "outgrown" else ""
    assert subprocess.call(["sh", "-c", enter + 'exec "$@"', "sh", *worker, when, how]) == 0


def run_ranks(count, work, *arguments):
    ranks = [fork.Process(target=work, args=(rank, *arguments)) for rank in range(count)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join()
    assert [rank.exitcode for rank in ranks] == [0] * count


class Nccl:
    def __init__(self, id, rank, ranks):
        self.library = ctypes.CDLL("bin/libprofiled_nccl.so")
        self.library.Init.restype = ctypes.c_void_p
        self.comm = ctypes.c_void_p(self.library.Init(ctypes.c_uint64(id), rank, ranks))

    def issue(self, function, count=1024, dtype=FLOAT32, root=0, captured=False):
        stream = ctypes.c_void_p(int(captured))
        self.library.Issue(self.comm, function, ctypes.c_uint64(count), dtype, root, stream)

    def replay(self):
        self.library.Replay(self.comm)

    def destroy(self):
        self.library.Destroy(self.comm)


def healthy_nccl_rank(rank):
    Nccl(0xA11, rank, 4).destroy()
    world, pair = Nccl(0xB22, rank, 4), Nccl(0xC33 + rank // 2, rank % 2, 2)
    for _ in range(rank // 2 + 1):
        pair.issue(ALL_REDUCE, count=rank // 2 + 1)
    world.issue(ALL_REDUCE)
    world.issue(BROADCAST, *([4096, INT8] if rank == 0 else []))
    for peer in range(rank):
        world.issue(SEND, root=peer)
    if rank % 2:
        world.issue(ALL_GATHER, captured=True)
        world.replay()
    world.issue(ALL_REDUCE)


def mismatched_nccl_rank(rank, issued):
    world = Nccl(0x5F0C_0000_0001, rank, 4)
    for position in range(811):
        world.issue(ALL_REDUCE if position % 3 else BROADCAST)
    world.issue(ALL_GATHER if rank == 3 else ALL_REDUCE)
    for _ in range(100):
        world.issue(ALL_REDUCE)
    issued.wait()
    if rank == 0:
        os.abort()


@pytest.mark.parametrize("version", "34567")
@pytest.mark.parametrize("healthy", [True, False])
def test_nccl(monkeypatch, healthy, version):
    monkeypatch.setenv("STAND_IN_PROFILER", version)
    if healthy:
        run_ranks(4, healthy_nccl_rank)
    else:
        run_ranks(4, mismatched_nccl_rank, fork.Barrier(4))


def late_rank(rank, how):
    """All sleep at the same line, so their stacks tell nothing."""
    world = Nccl(0xD44, rank, 4)
    world.issue(ALL_REDUCE)
    if rank != 2:
        world.issue(ALL_GATHER)
    time.sleep(0 if (rank, how) == (2, "exits") else 3600)


@pytest.mark.parametrize("how", ["sleeps", "exits"])
def test_late_rank(monkeypatch, how):
    monkeypatch.setenv("STAND_IN_PROFILER", "5")
    run_ranks(4, late_rank, how)


def hand_over(*descriptors):
    folder = os.open(Path(os.environ["RANKWATCH_SOCKET"]).parent, os.O_PATH)
    witness = socket.socket(socket.AF_UNIX)
    witness.connect(f"/proc/self/fd/{folder}/recorder")
    if descriptors:
        socket.send_fds(witness, [b"-"], descriptors)
    return witness


def own_ring():
    recorder.mark("before")
    line = next(x for x in Path("/proc/self/maps").read_text().splitlines() if "-ring-" in x)
    start, end = (int(word, 16) for word in line.split()[0].split("-"))
    return (ctypes.c_char * (end - start)).from_address(start)


def test_bad_rings(tmp_path):
    ring = bytes(own_ring())
    os.mkfifo(tmp_path / "fifo")
    silent = hand_over()
    hand_over(os.open(tmp_path / "fifo", os.O_RDWR))
    unsealed = os.memfd_create("unsealed")
    os.write(unsealed, ring)
    hand_over(unsealed)
    os.ftruncate(unsealed, 0)
    small = os.memfd_create("small", os.MFD_ALLOW_SEALING)
    os.write(small, ring[:100])
    fcntl.fcntl(small, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
    hand_over(small)
    recorder.mark("after")
    os.kill(os.getpid(), signal.SIGKILL)
    silent.close()


def test_scribbled_ring():
    ring = own_ring()
    ring[8:] = random.Random(5).randbytes(len(ring) - 8)
    os.kill(os.getpid(), signal.SIGKILL)
