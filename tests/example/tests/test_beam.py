import engine


def test_greedy():
    assert engine.beam_search(width=1) == 1


def test_beam_search():
    assert engine.beam_search(width=4) == 4


def test_known_bug():
    raise ValueError("accuracy is 0.61, below 0.65")
