"""Tests that hang. The function to blame is `culprit`, unless the test says otherwise."""

import asyncio
import ctypes
import fcntl
import mmap
import multiprocessing
import os
import socket
import socketserver
import subprocess
import sys
import threading
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor

fork = multiprocessing.get_context("fork")


def culprit(*_):
    time.sleep(600)


def bystander():
    time.sleep(600)


def start(target, *arguments):
    child = fork.Process(target=target, args=arguments, daemon=True)
    child.start()
    return child


def test_polls_children_at_a_barrier():
    barrier = fork.Barrier(2)
    children = [start(barrier.wait), start(culprit)]
    while any(child.is_alive() for child in children):
        time.sleep(0.1)


def test_polls_a_lock(tmp_path):
    def hold():
        fcntl.flock(os.open(tmp_path / "lock", os.O_CREAT | os.O_RDWR), fcntl.LOCK_EX)
        held.set()
        culprit()

    held = fork.Event()
    start(bystander)
    start(hold)
    held.wait()
    while True:
        with (tmp_path / "lock").open("w") as file:
            try:
                return fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print("waiting for the lock")
        time.sleep(30)


def test_polls_a_port():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    server = start(culprit)
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    while server.is_alive():
        try:
            opener.open(f"http://localhost:{port}/health")
        except OSError:
            time.sleep(0.2)


def test_waits_on_a_socket():
    ours, theirs = socket.socketpair()
    start(culprit)
    theirs.close()
    start(bystander)
    ours.recv(1)


def test_joins_a_thread():
    threading.Thread(target=bystander, daemon=True).start()
    thread = threading.Thread(target=culprit)
    thread.start()
    thread.join()


def test_awaits_a_task():
    async def culprit():
        await asyncio.Queue().get()

    async def heartbeat():
        await asyncio.sleep(600)

    async def generate():
        beating = asyncio.create_task(heartbeat())
        await asyncio.gather(asyncio.sleep(0), asyncio.wait_for(culprit(), 600))
        beating.cancel()

    asyncio.run(generate())


def test_own_stale_file(tmp_path):
    (tmp_path / "build.baton").touch()
    os.utime(tmp_path / "build.baton", (0, time.time() - 7200))
    while True:
        try:
            return os.open(tmp_path / "build.baton", os.O_CREAT | os.O_EXCL)
        except FileExistsError:
            time.sleep(0.1)


def test_own_sleep_is_no_poll():
    time.sleep(600)
    os.path.exists("flag")
    open("never made", "w").close()


def test_own_deadlock_over_a_pipe():
    subprocess.Popen([sys.executable, "-c", "print('x' * 10**6)"], stdout=subprocess.PIPE).wait()


def test_own_deadlock_over_the_gil():
    library = ctypes.PyDLL(None)
    thread = ctypes.c_ulong()
    library.pthread_create(ctypes.byref(thread), None, library.PyGILState_Ensure, None)
    library.pthread_join(thread, None)


def test_own_circumstances(tmp_path):
    with (tmp_path / "ring").open("w+b") as file:
        file.truncate(4096)
        ring = mmap.mmap(file.fileno(), 4096)
    (tmp_path / "ring").unlink()
    start(sys.exit).join()
    pool = ThreadPoolExecutor(1)
    pool.submit(int).result()
    start(lambda: pool.submit(len, ring).result()).join()


def test_own_loop_that_checks_on_an_idle_child():
    helper = subprocess.Popen(["cat"], stdin=subprocess.PIPE)
    while helper.poll() is None:
        time.sleep(0.05)


def test_waits_for_an_inherited_lock(tmp_path):
    with (tmp_path / "lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        start(culprit)
    fcntl.flock(os.open(tmp_path / "lock", os.O_RDWR), fcntl.LOCK_EX)


def test_waits_for_a_threaded_server():
    def serve():
        threading.Thread(target=server.serve_forever).start()
        bystander()

    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), culprit)
    start(serve)
    server.socket.close()
    socket.create_connection(server.server_address).recv(1)
