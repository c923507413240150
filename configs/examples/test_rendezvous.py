"""Ranks that meet through the variables that torch.distributed reads."""

import os
import socket
import time

RANK, SIZE = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
MASTER = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])


def connect():
    while True:
        try:
            return socket.create_connection(MASTER)
        except ConnectionRefusedError:
            time.sleep(0.01)


def test_all_ranks_reach_the_first():
    if RANK != 0:
        with connect() as link:
            link.sendall(str(RANK).encode())
        return
    ranks = []
    with socket.create_server(MASTER) as server:
        for _ in range(SIZE - 1):
            with server.accept()[0] as link:
                ranks.append(int(link.recv(16)))
    assert sorted(ranks) == list(range(1, SIZE))
