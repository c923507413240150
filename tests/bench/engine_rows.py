"""What a real engine costs, and how soon a stuck one is explained."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator

from measure import PYTEST, REPOSITORY, Bench, Estimate, Row, verdict

HANG = """import multiprocessing, pathlib, signal, time
def work(rank):
    from torch import distributed
    distributed.init_process_group("gloo", "file://" + STORE, world_size=32, rank=rank)
    distributed.barrier()
    pathlib.Path(f"ready-{rank}").touch()
    signal.pause() if rank == 7 else distributed.barrier()
STORE = str(pathlib.Path("store").absolute())
def test_it():
    pathlib.Path("began").write_text(repr(time.monotonic()))
    import torch
    for rank in range(32):
        worker = multiprocessing.get_context("fork").Process(target=work, args=(rank,))
        worker.start()
    worker.join()
"""
DEAD_SERVER = """import socket, subprocess, sys, time, pytest
@pytest.fixture(scope="module")
def server():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = spare.getsockname()
    subprocess.Popen([sys.executable, "-c", "import ctypes; ctypes.string_at(0)"])
    while True:
        try:
            return socket.create_connection(address)
        except OSError:
            time.sleep(0.2)
@pytest.mark.parametrize("prompt", range(40))
def test_completion(server, prompt): pass
"""


def vllm(bench: Bench) -> Iterator[Row]:
    work, python = "real vLLM on CPU, healthy", os.environ.get("RANKWATCH_VLLM_PYTHON")
    if not python:
        yield Row(work, "", "not measured: set RANKWATCH_VLLM_PYTHON", "≤ 1.02 ×")
        return
    for file in (REPOSITORY / "tests/vllm").glob("*.py"):
        shutil.copy(file, bench.folder)
    del bench.environment["PYTHONPYCACHEPREFIX"]  # Or all of vLLM is compiled again.
    suite = [python, *PYTEST[1:], "test_serving.py"]
    bench.cost(suite)
    yield bench.suite_row(work, suite, 3, 4)


def torch_hang(bench: Bench) -> Iterator[Row]:
    limit_s, workers = 12, 32
    work = "a hang with 32 PyTorch workers, from its time limit to its finding on screen"
    python = os.environ.get("RANKWATCH_TORCH_PYTHON")
    if not python:
        yield Row(work, "", "not measured: set RANKWATCH_TORCH_PYTHON", "≤ 2 s")
        return
    bench.write("test_hang.py", HANG)
    bench.environment["GLOO_SOCKET_IFNAME"] = "lo"
    del bench.environment["PYTHONPYCACHEPREFIX"]

    def delay() -> float:
        for file in [*bench.folder.glob("ready-*"), *bench.folder.glob("store")]:
            file.unlink()
        command = bench.watch("--timeout", f"{limit_s}s", "--", python, *PYTEST[1:])
        run = bench.start(command, subprocess.PIPE)
        assert run.stdout is not None
        next(line for line in run.stdout if line.startswith(b"  cause      hang"))
        seen = time.monotonic()
        run.communicate()
        if len(list(bench.folder.glob("ready-*"))) != workers:
            raise RuntimeError("the time limit passed before all the workers had started")
        return seen - float((bench.folder / "began").read_text()) - limit_s

    took = Estimate.of(bench.interleave(3, {"": delay})[""])
    yield Row(work, "", took.text("s"), "≤ 2 s", took.against(2))


def dead_server(bench: Bench) -> Iterator[Row]:
    def seconds(*command: str | os.PathLike[str]) -> float:
        start = time.monotonic()
        if bench.start(list(map(str, command))).wait() != 1:
            raise RuntimeError(f"{command} was not red")
        return time.monotonic() - start

    bench.write("test_server.py", DEAD_SERVER)
    bare = seconds(*PYTEST, "--timeout=1")
    ours = seconds(*bench.watch("--stall-timeout", "30s", "--", *PYTEST))
    if {finding["cause"] for finding in bench.report()["findings"]} != {"segfault"}:
        raise RuntimeError("the server's crash is not the only cause")
    yield Row(
        "forty tests behind a dead server, with `--stall-timeout 30s`",
        f"bare pytest never ends; with pytest-timeout at 1 s a test, {bare:.0f} s",
        f"{ours:.0f} s",
        "≤ 90 s",
        verdict(ours <= 90),
    )
