"""Tests that take long, each with one sign of progress, and tests that only wait."""

import itertools
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

SLOW_S = float(os.environ.get("SLOW_S", "3"))


def steps() -> Iterator[int]:
    end = time.monotonic() + SLOW_S
    for step in itertools.takewhile(lambda _: time.monotonic() < end, itertools.count()):
        yield step
        time.sleep(0.2)


def test_works_by_printing() -> None:
    for step in steps():
        print(f"\rloading shard {step}", end="", flush=True)


def test_works_by_computing() -> None:
    end = time.monotonic() + SLOW_S
    while time.monotonic() < end:
        sum(range(1000))


def test_works_by_writing(tmp_path: Path) -> None:
    for _ in steps():
        with (tmp_path / "data").open("ab") as data:
            data.write(bytes(100))


def test_works_by_starting_processes() -> None:
    for _ in steps():
        subprocess.run(["true"])


def test_works_by_receiving() -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        sender = socket.create_connection(server.getsockname())
        with sender, server.accept()[0] as taker:
            for _ in steps():
                sender.sendall(bytes(30000))
                taker.recv(30000, socket.MSG_WAITALL)


def test_waits_on_a_lock() -> None:
    threading.Event().wait()


def test_waits_and_says_so() -> None:
    for attempt in itertools.count():
        print(time.strftime("%H:%M:%S"), f"waiting for the server, attempt {attempt}", flush=True)
        time.sleep(0.05)


def test_waits_with_a_log_file(tmp_path: Path) -> None:
    script = "import time\nwhile not time.sleep(0.05): print(time.time(), 'GET /health 503')"
    with (tmp_path / "log").open("w") as log:
        subprocess.run([sys.executable, "-u", "-c", script], stdout=log)


def test_waits_in_a_shell() -> None:
    subprocess.run(["sh", "-c", "until grep -qs ready /no/such/file; do sleep 0.2; done"])


def test_waits_by_yielding() -> None:
    while True:
        os.sched_yield()


def test_works_by_counting_requests() -> None:
    for step in steps():
        print(f"Finished {step}, Waiting: {99 - step} reqs", flush=True)


def test_works_by_streaming() -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        client = socket.create_connection(server.getsockname())
        with client, server.accept()[0]:
            for _ in steps():
                client.send(b"data: one token")


def test_works_over_a_unix_socket() -> None:
    ours, theirs = socket.socketpair()
    reader = threading.Thread(target=lambda: all(iter(lambda: theirs.recv(99), b"")))
    reader.start()
    for _ in steps():
        for _ in range(4):
            ours.send(b"block")
            time.sleep(0.02)
    ours.close()
    reader.join()


def test_works_by_reading_slowly() -> None:
    with open(sys.executable, "rb", buffering=0) as file:
        for _ in steps():
            file.read(16)
