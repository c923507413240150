"""Short tests that note their starts in PART.txt, and a last one that waits for `release`."""

import os
import time
from pathlib import Path

import pytest
from processes import wait_until


@pytest.fixture(autouse=True)
def note_start(request, part):
    if os.environ.get("RANK", "0") == "0":
        with open(f"{part}.txt", "a") as started:
            print(request.node.nodeid, os.uname().nodename, file=started)


@pytest.fixture(params=[os.environ["PART"]])
def part(request):
    return request.param


@pytest.mark.parametrize("number", range(10))
def test_short(number):
    time.sleep(0.02)


def test_long():
    wait_until(Path("release").exists)
