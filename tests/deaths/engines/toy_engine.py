"""A server with workers that fail in the ways of real engines: `toy_engine.py STYLE`."""

import ctypes
import multiprocessing
import os
import signal
import sys
import time
import traceback
from multiprocessing.connection import Connection

fork = multiprocessing.get_context("fork")


def log(name: str, text: str, level: str = "ERROR") -> None:
    """As vLLM does: a prefix on each line, and a write for each."""
    for line in text.splitlines():
        stamp = time.strftime("%m-%d %H:%M:%S")
        sys.stdout.write(f"({name} pid={os.getpid()}) {level} {stamp} [engine.py:1] {line}\n")
        sys.stdout.flush()


def load_weights() -> None:
    raise ValueError(os.environ.get("BUG", "size mismatch for lm_head.weight"))


def start_worker() -> None:
    try:
        load_weights()
    except ValueError as error:
        raise RuntimeError("the worker could not start") from error


def import_extras() -> None:
    raise ImportError("no such kernel library")


def try_extras(name: str) -> None:
    try:
        import_extras()
    except ImportError:
        log(name, traceback.format_exc())


def worker(style: str, rank: int, parent: Connection) -> None:
    name = f"Worker_TP{rank}"
    log(name, "Available KV cache memory: 2.00 GiB", "INFO")
    if rank == 0:
        try_extras(name)
        parent.send("ready")
        time.sleep(600)
    parent.recv()
    if style == "uncaught":
        start_worker()
    if style == "segfault":
        log(name, "about to step", "INFO")
        time.sleep(0.3)
        ctypes.string_at(0)
    try:
        start_worker()
    except RuntimeError as error:
        if style == "sglang":
            print(f"[2026-01-02 03:04:05 TP1] It hit: {traceback.format_exc()}", flush=True)
            os.kill(os.getppid(), signal.SIGQUIT)
        else:
            log(name, traceback.format_exc())
        if style != "sleeps":
            parent.send(str(error.__cause__))
        if style in ("waits", "sleeps"):
            time.sleep(600)
    if style == "goes_on":
        parent.recv()


def serve(style: str) -> None:
    signal.signal(signal.SIGQUIT, lambda *_: os.killpg(0, signal.SIGKILL))
    links, workers = [], []
    for rank in range(2):
        ours, theirs = fork.Pipe()
        workers.append(fork.Process(target=worker, args=(style, rank, theirs)))
        workers[-1].start()
        theirs.close()
        links.append(ours)
    links[0].recv()
    links[1].send("load")
    while style in ("stays", "sleeps", "segfault", "sglang"):
        log("APIServer", f'127.0.0.1:{time.time_ns() % 60000} - "GET /health" 503', "INFO")
        time.sleep(0.01)
    try:
        answer = links[1].recv()
    except EOFError:
        answer = ""
    workers[1].join(0.3 if style in ("waits", "goes_on") else 60)
    for one in workers:
        one.kill()
    if style == "goes_on":
        raise RuntimeError(f"a worker failed with error '{answer}'")
    raise RuntimeError("initialization failed; see root cause above")


def answer(line: str) -> None:
    try:
        print(200, int(line), flush=True)
    except ValueError:
        sys.stderr.write(f"(APIServer pid={os.getpid()}) ERROR ".join(["", *trace_lines()]))
        print(500, 0, flush=True)


def trace_lines() -> list[str]:
    return traceback.format_exc().splitlines(keepends=True)


def answer_requests() -> None:
    for line in sys.stdin:
        if line == "crash\n":
            ctypes.string_at(0)
        if line == "raise\n":
            load_weights()
        answer(line)


def supervise() -> None:
    """Its first worker fails, and the second does not."""
    for target in (load_weights, lambda: time.sleep(600)):
        child = fork.Process(target=target)
        child.start()
        child.join()


if __name__ == "__main__":
    {"answers": answer_requests, "supervises": supervise}.get(
        sys.argv[1], lambda: serve(sys.argv[1])
    )()
