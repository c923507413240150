import os


def test_rank_is_inside_the_world() -> None:
    assert 0 <= int(os.environ["RANK"]) < int(os.environ["WORLD_SIZE"])
