"""Tests that are red for a reason of their own, with an exception below them."""

import subprocess
import sys
import threading
import time

import pytest
import toy_engine

ENGINE = [sys.executable, "toy_engine.py"]
RAISES = [sys.executable, "-c", "import toy_engine; toy_engine.load_weights()"]


def accuracy() -> float:
    return 0.5


def test_expects_one() -> None:
    assert subprocess.call(RAISES) == 1
    assert accuracy() > 0.8


def test_has_a_helper_that_fails() -> None:
    subprocess.Popen(RAISES).wait(60)
    assert accuracy() > 0.8


def test_gets_an_error_from_a_server_that_ends_in_order() -> None:
    status = subprocess.check_output([*ENGINE, "answers"], input=b"bad\n").split()[0]
    assert int(status) == 200


def test_gets_an_error_from_a_server_that_it_kills() -> None:
    with subprocess.Popen([*ENGINE, "answers"], stdin=-1, stdout=-1, bufsize=0) as server:
        server.stdin.write(b"bad\n")
        server.stdout.readline()
        server.kill()
    raise ConnectionError("the server answered 500")


def test_kills_a_stuck_worker() -> None:
    def exchange_weights(rank: int) -> None:
        started.set()
        threading.Event().wait()

    started = toy_engine.fork.Event()
    worker = toy_engine.fork.Process(target=exchange_weights, args=(3,))
    worker.start()
    started.wait()
    worker.join(0.4)
    worker.kill()
    worker.join()
    raise TimeoutError("the worker did not finish in time")


def test_hangs_after_an_expected_one() -> None:
    assert subprocess.call(RAISES) == 1
    threading.Event().wait()


def test_hangs_on_a_server_that_replaced_its_worker() -> None:
    server = subprocess.Popen([*ENGINE, "supervises"])
    while server.poll() is None:
        time.sleep(0.1)


@pytest.mark.parametrize("where", ["import", "thread"])
def test_child_gives_up_for_another_reason(where: str) -> None:
    script = {
        "import": "try: import absent\nexcept ImportError: traceback.print_exc()",
        "thread": "threading.Thread(target=toy_engine.load_weights).start(); time.sleep(0.2)",
    }[where]
    start = "import sys, threading, time, traceback, toy_engine"
    subprocess.check_call([sys.executable, "-c", f"{start}\n{script}\nsys.exit('port in use')"])


def test_expects_one_and_then_a_command_fails() -> None:
    assert subprocess.call(RAISES) == 1
    subprocess.check_call(["false"])


def test_child_has_only_lost_its_peer() -> None:
    subprocess.check_call([sys.executable, "-c", "raise OSError('Connection reset by peer')"])
