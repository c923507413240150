"""Tells which fixtures that outlive a test are set up and used. proto/fixtures.h has their names.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from json import dumps
from pathlib import PosixPath
from typing import Any
from zlib import crc32

import pytest
from rankwatch_session.link import Link
from rankwatch_session.texts import identifier
from rankwatch_session.unfinished import Unfinished

from .guard import guarded
from .reports import HookWrapper

SCOPES: dict[str, Any] = {"class": pytest.Class, "module": pytest.Module, "package": pytest.Package}
# A fixture with any other value may start a process or make a file when a test uses it.
PLAIN_VALUES = (
    type(None),
    bool,
    int,
    float,
    str,
    bytes,
    PosixPath,
    getattr(pytest, "TempPathFactory", str),
)


def definitions_of(item: pytest.Item) -> dict[str, Any]:
    """Items of other kinds than functions may have no fixtures."""
    found = getattr(getattr(item, "_fixtureinfo", None), "name2fixturedefs", {})
    return {name: definitions[-1] for name, definitions in found.items() if definitions}


def shared_fixtures(item: pytest.Item) -> list[Any]:
    return [one for one in definitions_of(item).values() if one.scope != "function"]


def key_of(fixture: Any, item: pytest.Item) -> str:
    """Equal for tests that get one instance of the fixture, with the same parameters."""
    kind = SCOPES.get(fixture.scope)
    holder = (item.getparent(kind) or item).nodeid if kind else ""
    definitions = definitions_of(item)
    needed = [fixture.argname]
    for name in needed:
        needed += sorted(set(getattr(definitions.get(name), "argnames", ())).difference(needed))
    call = getattr(item, "callspec", None)
    given = {name: call.params[name] for name in needed if call and name in call.params}
    try:
        parameters = [f"{name}={crc32(dumps(value).encode())}" for name, value in given.items()]
    except (TypeError, ValueError):
        parameters = [f"{name}={getattr(call, 'indices', {}).get(name)}" for name in given]
        # An index means one value throughout only where a fixture itself lists the values.
        if any(marker.name == "parametrize" for marker in item.iter_markers()):
            parameters.append(item.nodeid.partition("[")[0])
    place = ",".join([fixture.baseid, holder, *parameters])
    return identifier(f"{fixture.argname}@{place}")


@guarded
class Fixtures:
    def __init__(self, link: Link, unfinished: Unfinished) -> None:
        self._unfinished = unfinished
        self._link = link
        self._item: pytest.Item | None = None
        self._instances: dict[Any, str] = {}  # The latest of each definition.
        self._living: set[Any] = set()
        self._holders: set[str] = set()
        self._turns = 0
        self._told: tuple[str, list[str], list[str]] = ("", [], [])

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._item = item
        if self._instances:
            self._tell("")

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> HookWrapper:
        if fixturedef.scope == "function" or self._item is None:
            if self._told[0]:
                self._tell("")
            yield
            return
        self._turns += 1
        instance = self._instances[fixturedef] = f"{key_of(fixturedef, self._item)}#{self._turns}"
        self._unfinished.assign(self._told[0])
        self._tell(instance)
        yield
        self._living.add(fixturedef)
        value = (fixturedef.cached_result or [None])[0]
        if self._unfinished.assign(instance) or type(value) not in PLAIN_VALUES:
            self._holders.add(instance)
            self._tell(instance)

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        if fixturedef in self._living:
            self._living.remove(fixturedef)
            self._holders.discard(self._instances[fixturedef])
            self._link.send({"fixtureEnded": self._instances[fixturedef]})

    def _tell(self, starting: str) -> None:
        used = shared_fixtures(self._item) if self._item else []
        in_use = [
            self._instances[one]
            for one in used
            if one in self._instances
            and (one.cached_result is not None or self._instances[one] == starting)
        ]
        holders = [one for one in in_use if one in self._holders]
        if (starting, in_use, holders) != self._told:
            self._told = (starting, in_use, holders)
            fixtures = {"starting": starting, "inUse": in_use, "holders": holders}
            self._link.send({"fixtures": fixtures})
