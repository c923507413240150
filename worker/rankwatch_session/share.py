"""Which of the tests that it has collected a worker runs."""

from __future__ import annotations

from collections.abc import Iterable

from .link import Link, Message, in_parts, names_in_parts


def function_of(test: str) -> str:
    return test.partition("[")[0]


def still_to_run(link: Link, ids: set[str]) -> set[str]:
    """Less those that fall to other workers, or that ran before a worker died."""
    selection = link.welcome.get("selection", {})
    earlier = selection.get("collected", ())
    # A script may run several sessions, and only one of them was collected earlier.
    if not set(map(function_of, ids)).isdisjoint(map(function_of, earlier)):
        ids = ids.intersection(earlier)
    elif "part" in selection:
        for part in in_parts(ids, len):
            link.send({"toShare": {"ids": part}})
        ids = ids.difference(link.send({"toShare": {}}, wait=True).get("leaveOut", ()))
    return ids.difference(selection.get("done", ()))


def turned_down(link: Link, names: Iterable[Message]) -> set[str]:
    """The ids of those that a filter, a waiver or a requirement keeps from running."""
    ids: set[str] = set()
    for tests in names_in_parts(names) if link.welcome.get("vetsTests") else ():
        ids.update(link.send({"candidates": {"tests": tests}}, wait=True).get("leaveOut", ()))
    return ids


def is_given_up(link: Link, test: str, fixtures: Iterable[str]) -> bool:
    """Whether one of the fixtures, by its key, has died too often. If so, the witness is told."""
    keys = set(link.welcome["selection"]["givenUp"]).intersection(fixtures)
    if keys:
        link.send({"givenUp": {"fixture": min(keys), "tests": [test]}})
    return bool(keys)
