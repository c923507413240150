"""Tests whose GPU is a stand-in."""

import os
import random
import subprocess
import sys
import time

import cuda_driver as cuda
import pytest
from cuda_driver import GIB, ILLEGAL_ADDRESS


class OutOfMemoryError(RuntimeError):
    pass


def test_allocates():
    cuda.allocate(2 * GIB)


def test_faults():
    cuda.xid(31)
    cuda.xid(43)
    raise RuntimeError(ILLEGAL_ADDRESS)


def test_faults_unnoticed():
    cuda.xid(13)


def test_needs_the_context():
    raise RuntimeError(ILLEGAL_ADDRESS)


def test_fails_by_itself():
    raise ValueError


def test_fails_beside_another_gpu():
    cuda.xid(31, gpu=1)
    raise ValueError


def test_fails_beside_an_xid():
    cuda.xid(31, instance=os.environ.get("INSTANCE", ""))
    raise ValueError


def test_fails_beside_a_corrected_error():
    cuda.tell("event 0 1 0")
    raise ValueError


def test_faults_while_nvml_is_sick():
    cuda.tell(os.environ["SICKNESS"])
    cuda.xid(13)
    time.sleep(1)


def test_fails_once_nvml_answers():
    cuda.tell("fail nvmlEventSetWait_v2 0")
    cuda.await_reading(0)
    raise ValueError


def test_runs_out():
    cuda.allocate(15 * GIB)
    raise OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")


def test_quotes_running_out():
    raise AssertionError("expected CUDA out of memory")


def test_child_aborts_after_a_fault():
    program = "import cuda_driver as c, os; c.allocate(c.GIB); c.xid(31); os.abort()"
    subprocess.run([sys.executable, "-S", "-c", program], check=True)


def test_aborts_out_of_memory():
    cuda.allocate(15 * GIB)
    os.write(2, b"CUDA error at pool.cu:88: out of memory\n")
    os.abort()


def test_aborts_after_getting_over_it():
    cuda.allocate(15 * GIB)
    os.write(2, b"CUDA error: out of memory\nretrying with a smaller cache\n")
    os.abort()


def test_rank_loses_its_gpu():
    rank = int(os.environ["RANK"])
    cuda.allocate(GIB, gpu=rank)
    if rank == 1:
        cuda.tell("fail nvmlDeviceGetMemoryInfo 15 1")
    time.sleep(1000)


@pytest.mark.parametrize("warps_remain", [True, False])
def test_dumps(warps_remain):
    program = f"import cuda_driver as c; c.write_dump(c.dump({warps_remain})); exit(1)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_dumps_garbage():
    choices = random.Random(5)
    for _ in range(300):
        contents = bytearray(cuda.dump())
        for _ in range(40):
            contents[choices.randrange(len(contents))] = choices.choice([0, 1, 9, 128, 255])
        end = choices.choice([len(contents), choices.randrange(1, len(contents))])
        cuda.write_dump(contents[:end])
        time.sleep(0.002)
    with pytest.raises(RuntimeError):
        raise RuntimeError(ILLEGAL_ADDRESS)


@pytest.mark.parametrize("number", range(1000))
def test_among_faults(number):
    cuda.launch(faults=number % 333 == 101)


@pytest.mark.parametrize(
    ("cubin", "line"), [("paging_sm_100", "paging.cu:5"), ("triton_sm_90", "record.py:20")]
)
def test_faults_at_a_line(cubin, line):
    cuda.allocate(GIB)
    cuda.write_dump(cuda.dump_of_cubin(cubin, [line], exception=30))
    raise RuntimeError(ILLEGAL_ADDRESS)


def test_dumps_unnoticed():
    cuda.write_dump(cuda.dump())


def test_waits_for_a_kernel():
    if os.environ["RANK"] == "1":
        lines = ["paging.cu:33"] * 6 + ["paging.cu:15"] * 2
        cuda.dump_on_request(cuda.dump_of_cubin("paging_sm_90", lines))
    time.sleep(1000)


def test_leaves_an_engine():
    program = "import cuda_driver as c, time; c.allocate(12 * c.GIB); print(); time.sleep(600)"
    subprocess.Popen([sys.executable, "-uSc", program], stdout=subprocess.PIPE).stdout.readline()


def test_runs_out_early():
    cuda.allocate(GIB)
    raise OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB.")
