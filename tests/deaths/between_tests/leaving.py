"""Tests that leave things behind, tests that only seem to, and tests that suffer from it."""

import multiprocessing
import os
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

SEGMENT = Path("/dev/shm", os.environ.get("SEGMENT", "unnamed"))
LISTEN = """
import socket, time
listener = socket.create_server(("127.0.0.1", 0))
print(listener.getsockname()[1], flush=True)
time.sleep(600)
"""
kept = {}


def start_server():
    server = subprocess.Popen([sys.executable, "-c", LISTEN], stdout=subprocess.PIPE)
    return server, int(server.stdout.readline())


class TestFixtures:
    @pytest.fixture(scope="class")
    def tidy(self):
        servers = [start_server()[0]]
        stop = threading.Event()
        thread = threading.Thread(target=stop.wait)
        thread.start()
        own = SEGMENT.with_suffix(".tidy")
        own.touch(exist_ok=False)
        yield servers
        assert servers[0].poll() is None
        own.unlink()
        stop.set()
        thread.join()
        for server in servers:
            server.kill()
            server.wait()

    @pytest.fixture(scope="class")
    def untidy(self):
        return start_server()[0]

    def test_fixture_leaves_a_server(self, untidy):
        pass

    def test_hands_a_server_to_its_fixture(self, tidy):
        tidy.append(start_server()[0])

    def test_uses_both(self, tidy, untidy):
        assert untidy.poll() is None
        assert tidy[1].poll() is None


def test_ends_what_it_starts():
    server, _ = start_server()
    server.terminate()
    with socket.create_server(("127.0.0.1", 0)):
        SEGMENT.touch(exist_ok=False)
        SEGMENT.unlink()
    child = multiprocessing.get_context("forkserver").Process(target=int)
    child.start()
    child.join()


def test_leaves_a_server():
    kept["server"], kept["port"] = start_server()


def test_leaves_a_segment():
    with SEGMENT.open("xb") as segment:
        segment.truncate(4096)


def test_leaves_a_listener_and_a_thread():
    kept["listener"] = socket.create_server(("127.0.0.1", 0))
    threading.Thread(target=time.sleep, args=(600,), name="metrics", daemon=True).start()


def test_needs_the_port():
    subprocess.check_call(
        [sys.executable, "-c", f"import socket; socket.socket().bind(('', {kept['port']}))"]
    )


def test_needs_the_segment():
    SEGMENT.touch(exist_ok=False)
    SEGMENT.unlink()


def test_needs_a_strangers_port():
    socket.create_server(("127.0.0.1", int(os.environ["STRANGERS_PORT"])))


def test_tries_the_port_and_fails_by_itself():
    with socket.socket() as probe, pytest.raises(OSError):
        probe.bind(kept["listener"].getsockname())
    assert 1 + 1 == 3


class TestApart:
    def test_gives_up_a_name(self):
        SEGMENT.touch(exist_ok=False)
        SEGMENT.unlink()
        Path("given up").touch()
        while not SEGMENT.exists():
            time.sleep(0.01)

    def test_hands_a_segment_to_its_peer(self):
        handed = SEGMENT.with_suffix(".handed")
        if os.environ["RANK"] == "0":
            handed.touch(exist_ok=False)
        else:
            time.sleep(0.5)
            handed.unlink()

    def test_hands_nothing(self):
        pass


class TestStrikes:
    def test_leaves_a_watchdog(self):
        def watchdog():
            kept["armed"].wait()
            os._exit(1)

        kept["armed"] = threading.Event()
        threading.Thread(target=watchdog, daemon=True).start()

    def test_is_struck_by_the_watchdog(self):
        kept["armed"].set()
        time.sleep(600)

    def test_leaves_an_alarm(self):
        signal.alarm(2)

    def test_is_struck_by_the_alarm(self):
        time.sleep(600)

    def test_leaves_descriptors(self):
        resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400))
        kept["files"] = [os.open(os.devnull, os.O_RDONLY) for _ in range(360)]
        time.sleep(0.01)

    def test_is_struck_by_the_limit(self):
        files = []
        try:
            files.extend(os.open(os.devnull, os.O_RDONLY) for _ in range(50))
        finally:
            for file in files:
                os.close(file)
