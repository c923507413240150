"""One rank of a launcher fails an assertion."""

import os
import time

RANK = int(os.environ.get("RANK") or os.environ["OMPI_COMM_WORLD_RANK"])


def test_loss() -> None:
    if RANK == 0:
        open("started", "w").close()
        time.sleep(600)
    while not os.path.exists("started"):
        time.sleep(0.01)
    assert RANK != 1, "loss differs"
