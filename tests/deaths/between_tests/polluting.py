"""Victims of the tests before them."""

import os

import pytest

seen = set()


@pytest.mark.parametrize("number", range(40))
def test_earlier(number):
    seen.add(number)


def test_fails_behind_one():
    assert 23 not in seen


def test_fails_anyway():
    raise KeyError("always")


def test_dies_behind_two():
    if {5, 31} <= seen and os.environ.get("RANK", "1") == "1":
        os.abort()
