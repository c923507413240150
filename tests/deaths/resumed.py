"""Tests that note each of their starts in started.txt. Those listed in FATAL then die."""

import os
import uuid

import pytest
from native import deaths


def note_and_maybe_die(number):
    with open("started.txt", "a") as started:
        print(number, os.getpid(), file=started)
    if str(number) in os.environ["FATAL"].split():
        deaths.WriteThroughNull()


@pytest.mark.parametrize("number", range(5))
def test_fixed_id(number):
    note_and_maybe_die(number)


@pytest.mark.parametrize("number", range(5), ids=lambda _: uuid.uuid4().hex)
def test_random_id(number):
    note_and_maybe_die(number)
