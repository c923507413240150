"""Three ranks that know each other from RANK, WORLD_SIZE, MASTER_ADDR and MASTER_PORT."""

import os
import socket
import time
from pathlib import Path

from native import deaths
from processes import wait_until

RANK = int(os.environ["RANK"])
SIZE = int(os.environ["WORLD_SIZE"])


def connect():
    """Rank 0's links to all others, or another rank's link to rank 0."""
    address = (os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"]))
    listening = Path(f"listening.{os.environ['PYTEST_CURRENT_TEST'].split(':')[-1]}")
    if RANK == 0:
        with socket.create_server(address) as server:
            listening.touch()
            links = [server.accept()[0] for _ in range(SIZE - 1)]
        return {link.recv(1)[0]: link for link in links}
    wait_until(listening.exists)
    link = socket.create_connection(address)
    link.sendall(bytes([RANK]))
    return {0: link}


def test_ranks_meet():
    assert (SIZE, os.environ["LOCAL_WORLD_SIZE"]) == (3, "3")
    assert int(os.environ["LOCAL_RANK"]) == RANK
    assert sorted(connect()) == ([1, 2] if RANK == 0 else [0])


def test_death_spreads():
    """Rank 1 faults, so rank 0 aborts, so rank 2 exits."""
    links = connect()
    if RANK == 0:
        links[1].sendall(b"!")
        links[1].recv(1)
        os.abort()
    links[0].recv(1)
    if RANK == 1:
        deaths.WriteThroughNull()
    os._exit(1)


def test_rank_two_dawdles():
    if RANK == 2:
        time.sleep(1)
    Path(f"left.{RANK}").touch()


def test_all_have_left():
    assert len(list(Path().glob("left.*"))) == SIZE
