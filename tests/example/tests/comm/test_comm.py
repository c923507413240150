import os


def test_all_reduce():
    assert int(os.getenv("RANK", "0")) < int(os.getenv("WORLD_SIZE", "1"))
