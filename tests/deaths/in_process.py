"""The test process itself dies."""

import ctypes
import logging
import os
import resource
import shutil
import signal
import threading

import pytest
from native import BIN, deaths, libc
from processes import publish


def test_null_write():
    deaths.WriteThroughNull()


def test_fault_in_python_thread():
    def decode_step():
        deaths.WriteThroughNull()

    thread = threading.Thread(target=decode_step)
    thread.start()
    thread.join()


def test_stack_overflow():
    deaths.OverflowStack()


def test_thread_stack_overflow():
    deaths.OverflowThreadStack()


def test_short_file():
    deaths.WritePastEndOfFile(b"weights.bin")


def test_illegal_instruction():
    deaths.RunIllegalInstruction()


def test_failed_assert():
    deaths.FailAssertion()


def test_uncaught_exception():
    deaths.ThrowInThread()


def test_handler_exits():
    deaths.FaultThenExit()


def test_abort_after_recovery():
    deaths.FaultThenJumpOut()
    deaths.CallAbort()


def test_library_exits():
    deaths.GiveUp()


@pytest.mark.parametrize("status", [0, 11, 139])
def test_exit(status):
    os._exit(status)


def test_missing_symbol():
    deaths.CallMissingSymbol()


def test_mpi_abort():
    from mpi4py import MPI

    MPI.COMM_SELF.Abort(7)


def test_closed_pipe():
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    reader, writer = os.pipe()
    os.close(reader)
    os.write(writer, b"anyone there?")


def test_file_too_large():
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    os.pwrite(os.open("checkpoint", os.O_WRONLY | os.O_CREAT), b"x", 1 << 21)


def test_watchdog_kills_own_process():
    def bark():
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=bark).start()
    threading.Event().wait()


def test_awaits_outsider():
    publish("victim.pid", str(os.getpid()))
    threading.Event().wait()


@pytest.fixture
def dies_in_setup():
    deaths.WriteThroughNull()


def test_setup(dies_in_setup):
    pass


@pytest.fixture
def dies_in_teardown():
    yield
    deaths.WriteThroughNull()


def test_teardown(dies_in_teardown):
    pass


def test_after_session():
    deaths.FaultAtExit()


@pytest.fixture
def talks_in_setup():
    print("printed during setup")


def test_last_words(talks_in_setup):
    print("printed during the call")
    logging.getLogger("engine").warning("logged with %d blocks free", 3)
    os.write(2, b"not UTF-8 \xff, nor XML \x00\x1b]]>\n")
    deaths.WriteThroughNull()


@pytest.mark.parametrize("prompt", ["harmless", "it's $HOME; a *"])
def test_awkward_id(prompt):
    if prompt != "harmless":
        deaths.WriteThroughNull()


@pytest.mark.parametrize("copies", [1, 2])
def test_with_nccl(copies, tmp_path):
    for name in ["libnccl.so.2", "libnccl.so.2.28.9"][:copies]:
        ctypes.CDLL(str(shutil.copy(BIN / "libstub.so", tmp_path / name)))
    deaths.WriteThroughNull()


def test_library_interrupts_itself():
    def start_math_threads():
        libc["raise"](signal.SIGINT)

    start_math_threads()
    threading.Event().wait()
