"""Healthy tests that look like deaths, or that a careless tracer would break. All pass."""

import ctypes
import os
import select
import signal
import subprocess
import sys
import threading

import pytest
from native import BIN, DIE, deaths, libc
from processes import exit_code, inner_pytest, start, state, wait_until


@pytest.mark.parametrize("name", ["SIGTERM", "SIGKILL", "SIGINT", "SIGABRT"])
def test_ends_own_child(name):
    child = subprocess.Popen(["env", "--default-signal", "sleep", "3600"])
    wait_until(lambda: os.readlink(f"/proc/{child.pid}/exe").endswith("sleep"))
    child.send_signal(signal.Signals[name])
    assert child.wait() == -signal.Signals[name]


def test_ends_group_of_descendants():
    script = "sleep 3600 & echo; wait"
    shell = subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE, start_new_session=True)
    shell.stdout.readline()
    os.killpg(shell.pid, signal.SIGKILL)
    assert shell.communicate()[0] == b""


def test_child_exits_nonzero():
    assert subprocess.call([DIE, "GiveUp"]) == 3


def test_descendant_gets_sigpipe():
    assert subprocess.check_output("yes | head -n 1", shell=True) == b"y\n"


def test_stops_and_continues_child():
    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    child.send_signal(signal.SIGSTOP)
    assert os.WIFSTOPPED(os.waitpid(child.pid, os.WUNTRACED)[1])
    child.send_signal(signal.SIGCONT)
    child.communicate()
    assert child.returncode == 0


def test_recovers_from_faults():
    deaths.FaultThenJumpOut()
    deaths.FaultThenRepair()
    assert subprocess.call([DIE, "FaultThenJumpOut"]) == 0


def test_prints_alarming_words():
    words = "Fatal Python error: Segmentation fault\nterminate called\nOut of memory: Killed\n"
    assert sys.stderr.write(words) == len(words)


def test_inner_pytest_fails():
    assert inner_pytest("outcomes.py") == pytest.ExitCode.TESTS_FAILED


def test_inner_pytest_without_pythonpath(monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    assert inner_pytest("neighbours.py") == pytest.ExitCode.OK


def test_thread_calls_exec():
    def replace_process():
        threading.Thread(target=os.execvp, args=("sh", ["sh", "-c", "exit 6"])).start()
        threading.Event().wait()

    assert exit_code(start(replace_process)) == 6


def test_many_short_processes():
    script = "i=0; while [ $i -lt 300 ]; do /bin/true; i=$((i + 1)); done; echo $i"
    assert subprocess.check_output(script, shell=True) == b"300\n"


def test_signals_own_group():
    caught = []
    previous = signal.signal(signal.SIGTERM, lambda *_: caught.append(True))
    os.killpg(0, signal.SIGTERM)
    wait_until(lambda: caught)
    signal.signal(signal.SIGTERM, previous)
    assert caught == [True]


def test_calls_setpgrp():
    os.setpgrp()
    assert os.getpgrp() == os.getpid()


def test_kill_under_a_rain_of_signals():
    """Through libc, as Python would hide an EINTR."""
    children = [subprocess.Popen(["sleep", "3600"]) for _ in range(40)]
    previous = signal.signal(signal.SIGALRM, lambda *_: None)
    signal.setitimer(signal.ITIMER_REAL, 0.001, 0.001)
    results = [libc.kill(child.pid, signal.SIGTERM) for child in children]
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, previous)
    assert set(results) == {0}
    assert {child.wait() for child in children} == {-signal.SIGTERM}


@pytest.fixture
def end_a_child():
    """For a forked process: waits until the test sleeps, then earns it an ignored SIGCHLD."""
    test = os.getpid()
    children = [subprocess.Popen(["head", "-c1"], stdin=subprocess.PIPE) for _ in range(8)]
    left = list(children)

    def end():
        if left:
            child = left.pop()
            wait_until(lambda: state(test) == "S")
            os.write(child.stdin.fileno(), b"\n")
            wait_until(lambda: state(child.pid) == "Z")

    yield end
    for child in children:
        child.communicate()


def test_epoll_is_not_interrupted(end_a_child):
    reader, writer = os.pipe()

    def wake_late():
        for _ in range(8):
            end_a_child()
        os.write(writer, b"!")

    with select.epoll() as epoll:
        epoll.register(reader, select.EPOLLIN)
        waker = start(wake_late)
        ready = libc.epoll_wait(epoll.fileno(), ctypes.create_string_buffer(16), 1, -1)
    waker.join()
    assert ready == 1


def test_large_write_is_not_cut_short(end_a_child):
    data = os.urandom(4 << 20)
    reader, writer = os.pipe()

    def read_slowly():
        os.close(writer)
        received = bytearray()
        while chunk := os.read(reader, 1 << 16):
            received += chunk
            end_a_child()
        sys.exit(0 if received == data else 1)

    consumer = start(read_slowly)
    written = os.write(writer, data)
    os.close(writer)
    assert (written, exit_code(consumer)) == (len(data), 0)


def test_strace_works():
    script = "sleep 3600 & kill -KILL $!; wait $!; echo $?"
    strace = subprocess.run(
        ["strace", "-f", "-e", "trace=kill", "sh", "-c", script], capture_output=True, check=True
    )
    assert strace.stdout == b"137\n"
    assert b"kill(" in strace.stderr


def test_leak_sanitizer_works():
    assert subprocess.call([BIN / "leak_checked"]) == 0
    leaky = subprocess.run([BIN / "leak_checked", "leak"], capture_output=True, check=False)
    assert b"detected memory leaks" in leaky.stderr


def test_large_write_ends_when_its_reader_leaves():
    reader = subprocess.Popen(["head", "-c", "1"], stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    assert 0 < os.write(reader.stdin.fileno(), bytes(1 << 22)) < 1 << 22
    assert reader.wait() == 0


def test_kills_groups_that_are_busy_forking():
    for _ in range(60):
        script = "echo; while :; do sleep 1 & /bin/true; kill -9 $!; done 2>/dev/null"
        group = subprocess.Popen(
            ["sh", "-c", script], stdout=subprocess.PIPE, start_new_session=True
        )
        with group:
            assert group.stdout.readline() == b"\n"
            os.killpg(group.pid, signal.SIGKILL)
        assert group.returncode == -signal.SIGKILL


def test_kills_children_below_its_own_tracer():
    script = """import subprocess
for _ in range(100):
    child = subprocess.Popen(["sleep", "60"])
    child.kill()
    assert child.wait() == -9"""
    assert subprocess.call(["strace", "-o", os.devnull, sys.executable, "-c", script]) == 0
