"""Closes every descriptor and reuses the numbers. pytest needs -s and no faulthandler for that."""

import os
from pathlib import Path

reused = []


def test_closes_all():
    os.closerange(3, 1 << 16)
    reused.extend(os.open("untouched", os.O_WRONLY | os.O_CREAT) for _ in range(64))
    assert reused == list(range(3, 67))


def test_nobody_used_the_old_numbers():
    assert Path("untouched").read_bytes() == b""
    assert {os.fstat(number).st_ino for number in reused} == {Path("untouched").stat().st_ino}
