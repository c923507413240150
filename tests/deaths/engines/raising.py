"""Tests whose engine ends over an exception. Each has one right cause, in `load_weights`."""

import subprocess
import sys
import time
from pathlib import Path

import pytest
import toy_engine

ENGINE = [sys.executable, "toy_engine.py"]


def wait_for_exit(server: subprocess.Popen[bytes]) -> None:
    while server.poll() is None:
        time.sleep(0.02)
    raise RuntimeError("Server exited unexpectedly.")


@pytest.mark.parametrize("style", ["uncaught", "exits_0", "waits", "goes_on", "sglang"])
def test_fails(style: str) -> None:
    wait_for_exit(subprocess.Popen([*ENGINE, style], start_new_session=True))


def test_fails_with_a_log_file(tmp_path: Path) -> None:
    with (tmp_path / "server.log").open("w") as log:
        wait_for_exit(subprocess.Popen([*ENGINE, "exits_0"], stdout=log, stderr=log))


def test_fails_and_prints_a_pipe() -> None:
    script = "import toy_engine; toy_engine.start_worker()"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    print(result.stderr)
    assert result.returncode == 0


def test_fails_after_an_expected_one() -> None:
    assert subprocess.call([sys.executable, "-c", "raise KeyError('expected')"]) == 1
    subprocess.check_call([sys.executable, "-c", "import toy_engine; toy_engine.start_worker()"])


def test_fails_and_quotes_a_pipe() -> None:
    script = "import toy_engine; toy_engine.start_worker()"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_fails_in_a_client() -> None:
    server = subprocess.Popen(
        [sys.executable, "-c", "import toy_engine; toy_engine.load_weights()"]
    )
    while server.poll() is None:
        time.sleep(0.02)
    subprocess.check_call([sys.executable, "-c", "raise ConnectionRefusedError"])


def test_fails_in_a_fallback() -> None:
    script = "import toy_engine\ntry: open('cache')\nexcept OSError: toy_engine.load_weights()"
    subprocess.check_call([sys.executable, "-c", script])


@pytest.mark.parametrize("style", ["stays", "sleeps"])
def test_hangs(style: str) -> None:
    wait_for_exit(subprocess.Popen([*ENGINE, style]))


def test_hangs_on_a_queue() -> None:
    workers = [toy_engine.fork.Process(target=toy_engine.load_weights) for _ in range(3)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    toy_engine.fork.Queue().get()
