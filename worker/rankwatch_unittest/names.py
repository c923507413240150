"""Finds the tests of a suite, and names them and their fixtures."""

from __future__ import annotations

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from unittest import BaseTestSuite, TestCase

from rankwatch_session.link import Message
from rankwatch_session.texts import head, identifier

LOADER = "unittest.loader"


def walk(test: Any) -> Iterator[Any]:
    """Yields the suites and the tests."""
    yield test
    for member in vars(test).get("_tests", ()) if isinstance(test, BaseTestSuite) else ():
        yield from walk(member)


def tests_in(suite: Any) -> list[Any]:
    return [one for one in walk(suite) if not isinstance(one, BaseTestSuite) and hasattr(one, "id")]


def prune(suite: Any, unwanted: Callable[[Any], bool]) -> None:
    for one in walk(suite):
        if isinstance(one, BaseTestSuite) and "_tests" in vars(one):
            vars(one)["_tests"] = [test for test in vars(one)["_tests"] if not unwanted(test)]


def module_of_script(script: str) -> str:
    """Its name under `python -m unittest`, since every script would be `__main__`."""
    path = os.path.relpath(script)
    inside = os.path.basename(path) if path.startswith("..") else path
    return inside.removesuffix(".py").replace("/", ".")


def is_of_loader(test: Any) -> bool:
    """It stands for a module that failed to import, or that skipped itself."""
    return type(test).__module__ == LOADER


class Names:
    def __init__(self, main: str) -> None:
        self.main = main
        self._uses: Counter[str] = Counter()
        self._suffixes: dict[int, str] = {}  # By the address of a test of the current suite.

    def number(self, tests: list[Any]) -> None:
        """Instances of one method share an id, as do the suites of a script that runs it twice."""
        self._suffixes = {}
        for address, test in {id(test): test for test in tests}.items():
            self._uses[test_id := self.id_of(test)] += 1
            if self._uses[test_id] > 1:
                self._suffixes[address] = f"-{self._uses[test_id]}"

    def id_of(self, test: Any) -> str:
        own = self._dotted(test._testMethodName if is_of_loader(test) else test.id())
        return identifier(own + self._suffixes.get(id(test), ""))

    def name_of(self, test: Any) -> Message:
        classname, _, name = (test_id := self.id_of(test)).rpartition(".")
        method = getattr(type(test), getattr(test, "_testMethodName", ""), None)
        code = getattr(getattr(method, "__wrapped__", method), "__code__", None)
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None) or ""
        return {
            "id": test_id,
            "classname": classname,
            "name": name,
            "file": head(file.removeprefix(os.getcwd() + "/")),
            "line": code.co_firstlineno if code and code.co_filename == file else 0,
        }

    def module_fixture(self, test: Any) -> str:
        """Its key, as in proto/fixtures.h. Empty if it has none, like the next."""
        module = type(test).__module__
        has_one = hasattr(sys.modules.get(module), "setUpModule")
        return identifier(f"setUpModule@{self._dotted(module)}") if has_one else ""

    def class_fixture(self, test: Any) -> str:
        kind = type(test)
        owner = next((one for one in kind.__mro__ if "setUpClass" in vars(one)), TestCase)
        place = self._dotted(f"{kind.__module__}.{kind.__qualname__}")
        return "" if owner is TestCase else identifier(f"setUpClass@{place}")

    def _dotted(self, name: str) -> str:
        first, dot, rest = name.partition(".")
        return self.main + dot + rest if first == "__main__" else name
