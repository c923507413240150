"""Tells which module and class are set up. proto/fixtures.h has their names."""

from __future__ import annotations

from itertools import count

from rankwatch_session.link import Link
from rankwatch_session.unfinished import Unfinished


class Fixtures:
    def __init__(self, link: Link, unfinished: Unfinished) -> None:
        self._link = link
        self._unfinished = unfinished
        self._living: dict[str, str] = {}  # By key.
        self._starting = ""
        self._turns = count(1)
        self._is_stale = False  # The witness takes one that has ended to be in use.

    def start(self, key: str) -> None:
        """The last one is set up, and this one is about to be, unless it is empty or living."""
        was_starting, self._starting = self._starting, ""
        if was_starting:
            self._unfinished.assign(was_starting)
        if key and key not in self._living:
            self._starting = self._living[key] = f"{key}#{next(self._turns)}"
        if was_starting or self._starting:
            self._tell()

    def keep_only(self, keys: list[str]) -> None:
        """The others have been torn down."""
        for key in [key for key in self._living if key not in keys]:
            self._link.send({"fixtureEnded": self._living.pop(key)})
            self._is_stale = True

    def enter_test(self) -> None:
        if self._is_stale:
            self._tell()

    def _tell(self) -> None:
        self._is_stale = False
        # A class or a module may keep whatever its tests start.
        in_use = list(self._living.values())
        fixtures = {"starting": self._starting, "inUse": in_use, "holders": in_use}
        self._link.send({"fixtures": fixtures})
