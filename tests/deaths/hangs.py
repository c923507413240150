"""Tests that never end. Each gets stuck within milliseconds, however short the limit."""

import faulthandler
import signal
import subprocess
import sys
import threading
import time

import pytest
from native import deaths
from processes import start


def fetch_weights():
    time.sleep(3600)


def test_spins():
    def poll_flag():
        while True:
            pass

    poll_flag()


def test_waits_for_child():
    start(fetch_weights).join()


def test_joins_thread():
    thread = threading.Thread(target=fetch_weights)
    thread.start()
    thread.join()


def test_waits_for_mutex():
    deaths.WaitForMutex()


def test_never_reads_pipe():
    subprocess.Popen(["head", "-c", "10M", "/dev/zero"], stdout=subprocess.PIPE).wait()


def test_child_is_stopped():
    child = subprocess.Popen(["sleep", "3600"])
    child.send_signal(signal.SIGSTOP)
    child.wait()


@pytest.fixture
def hangs_in_teardown():
    yield
    fetch_weights()


def test_teardown(hangs_in_teardown):
    pass


@pytest.mark.timeout(2, method="thread")
def test_own_limit_by_thread():
    fetch_weights()


@pytest.mark.timeout(2, method="signal")
def test_own_limit_by_signal():
    fetch_weights()


def test_limit_of_faulthandler():
    faulthandler.dump_traceback_later(1, exit=True, file=sys.__stderr__)
    fetch_weights()
