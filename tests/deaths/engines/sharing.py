"""Tests that share an engine. `starts` gets a line each time that one is started."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator

import pytest


def start(*command: str) -> subprocess.Popen[str]:
    with open("starts", "a") as starts:
        print("start", file=starts)
    return subprocess.Popen([sys.executable, *command], stdin=-1, stdout=-1, text=True, bufsize=1)


def ask(engine: subprocess.Popen[str], request: str) -> str:
    if engine.poll() is None:
        print(request, file=engine.stdin)
    return engine.stdout.readline() or f"gone with {engine.wait()}"


@pytest.fixture(scope="class")
def engine() -> Iterator[subprocess.Popen[str]]:
    with start("toy_engine.py", "answers") as process:
        yield process


@pytest.fixture(scope="class", params=["broken", "sound"])
def model(request: pytest.FixtureRequest) -> str:
    return request.param


@pytest.fixture(scope="class")
def server(model: str) -> None:
    process = start("-c", "import os; os.abort()" if model == "broken" else "")
    while process.poll() != 0:
        time.sleep(0.1)


class TestMidway:
    def test_before(self, engine: subprocess.Popen[str]) -> None:
        assert ask(engine, "1") == "200 1\n"

    def test_kills_it(self, engine: subprocess.Popen[str]) -> None:
        assert ask(engine, os.environ["REQUEST"]) == "200 1\n" or "UNSEEN" in os.environ

    @pytest.mark.parametrize("number", range(3))
    def test_after(self, engine: subprocess.Popen[str], number: int) -> None:
        if "UNSEEN" in os.environ and engine.poll() is not None:
            raise ConnectionRefusedError
        assert ask(engine, str(number)) == f"200 {number}\n"

    def test_apart(self) -> None:
        raise ConnectionRefusedError


class TestStartUp:
    @pytest.mark.parametrize("number", range(5))
    def test_asks(self, server: None, number: int) -> None:
        pass
