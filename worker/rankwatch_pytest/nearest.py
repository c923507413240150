"""Finds what a command line that selects no test may have meant.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

import pytest
from rankwatch_session.link import Link
from rankwatch_session.texts import head

from .guard import guarded
from .reports import HookWrapper

MOST_COMPARED = 5000


def closest(word: str, names: dict[str, str]) -> list[str]:
    """Returns the values whose keys are most like `word`."""
    from difflib import get_close_matches  # Too slow to import for every session.

    return [names[key] for key in get_close_matches(word, list(names)[:MOST_COMPARED], 3, 0.3)]


def nearest_paths(missing: Path, folder: Path) -> list[str]:
    """Looks below the deepest folder that exists on the way to `missing`."""
    base = next(parent for parent in (folder / missing).parents if parent.is_dir())
    found: dict[str, str] = {}
    for parent, folders, files in os.walk(base):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        for name in [*folders, *(file for file in files if file.endswith(".py"))]:
            path = os.path.join(parent, name)
            found[os.path.relpath(path, base)] = os.path.relpath(path, folder)
        if len(found) > MOST_COMPARED:
            break
    return closest(os.path.relpath(folder / missing, base), found)


@guarded
class Nearest:
    def __init__(self, link: Link) -> None:
        self._link = link
        self.names: list[str] = []
        self._reports: list[pytest.CollectReport] = []
        self._selected_any = False

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, *, outcome: Any) -> None:
        if outcome.excinfo is None:
            self._reports.append(outcome.get_result())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_finish(self, session: pytest.Session) -> HookWrapper:
        self._selected_any = bool(session.items)
        if self._selected_any:
            self._reports.clear()
        yield

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if self._selected_any or session.testscollected:
            return
        config = session.config
        folder = config.invocation_params.dir
        seen = {}
        for node in (node for report in self._reports for node in report.result):
            if inside := node.nodeid.partition("::")[2]:
                seen[inside] = f"{os.path.relpath(node.path, folder)}::{inside}"
        for argument in config.args:
            path, _, inside = argument.partition("::")
            if (folder / path).exists():
                names = closest(inside or config.getoption("keyword", ""), seen)
                self.names += map(head, names or list(seen.values())[:3])
            else:
                self.names += map(head, nearest_paths(Path(path), folder))
