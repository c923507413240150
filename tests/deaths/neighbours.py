"""The tests on either side of a victim, which must pass whatever it does."""

import os


def test_first():
    assert "test_first" in os.environ["PYTEST_CURRENT_TEST"]


def test_last():
    assert "test_last" in os.environ["PYTEST_CURRENT_TEST"]
