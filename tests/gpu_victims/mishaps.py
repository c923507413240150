"""Tests that go wrong on a real GPU."""

import contextlib
import ctypes
import os
import subprocess
import sys
import time
from pathlib import Path

GIB = 1 << 30
NVML_HAS_STARTED_S = 5


def call(name, argument):
    function = getattr(ctypes.CDLL(os.path.abspath("bin/libgpu_mishaps.so")), name)
    function.restype = ctypes.c_char_p
    if error := function(ctypes.c_size_t(argument)):
        raise RuntimeError(f"CUDA error: {error.decode()}")


def test_allocates():
    call("Allocate", GIB)
    time.sleep(NVML_HAS_STARTED_S)


def test_faults():
    call("Fault", 0xDEAD0000)


def test_needs_the_context():
    call("Allocate", 1)


def test_runs_out():
    call("Allocate", 1 << 44)


def test_gets_stuck():
    call("GetStuck", 2)


def test_swallows_its_fault():
    with contextlib.suppress(RuntimeError):
        call("Fault", 0xDEAD0000)


def test_has_an_index():
    assert os.environ["CUDA_VISIBLE_DEVICES"].isdigit()
    call("Allocate", 1)


def test_leaves_an_engine():
    program = "import mishaps as m, time; m.call('Allocate', 24 * m.GIB); print(); time.sleep(600)"
    subprocess.Popen([sys.executable, "-uc", program], stdout=subprocess.PIPE).stdout.readline()
    time.sleep(NVML_HAS_STARTED_S)


def test_launches():
    call("Launch", 1000)
    start = time.perf_counter()
    call("Launch", 200_000)
    Path("microseconds").write_text(str((time.perf_counter() - start) * 5))


def test_misuses_nccl():
    nccl = ctypes.CDLL(os.environ["NCCL_LIBRARY"])
    communicator = ctypes.c_void_p()
    assert nccl.ncclCommInitAll(ctypes.byref(communicator), 1, None) == 0
    no_such_root = 5
    nccl.ncclBroadcast(None, None, ctypes.c_size_t(0), 0, no_such_root, communicator, None)
    nccl.ncclCommAbort(communicator)
    raise ValueError("the error code was dropped")
