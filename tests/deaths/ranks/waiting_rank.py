"""A healthy test of two ranks, one of which stays behind and is therefore looked at."""

import ctypes
import os
import select

from native import libc


def test_rank_one_waits_out_an_epoll():
    if os.environ["RANK"] == "1":
        with select.epoll() as epoll:
            assert libc.epoll_wait(epoll.fileno(), ctypes.create_string_buffer(16), 1, 2500) == 0
