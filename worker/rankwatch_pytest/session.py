"""Registers the parts that follow one pytest session.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from pathlib import Path

import pytest

from .guard import attempt
from .last_words import LastWords
from .limits import Limits
from .link import Link
from .nccl_log import NcclLog
from .nearest import Nearest
from .progress import Progress
from .selection import Selection
from .tracebacks import Tracebacks
from .whole_coverage import WholeCoverage


class RunFolders:
    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Keeps pytest out of them, where it would fail over a file that is being replaced."""
        return True if os.path.exists(f"{collection_path}/journals/.reports") else None


def follow(config: pytest.Config, socket: str) -> None:
    link = Link(socket, delegate=hasattr(config, "workerinput"))
    attempt(link, register_parts, config, link, os.path.dirname(socket))


def register_parts(config: pytest.Config, link: Link, witness_folder: str) -> None:
    register = config.pluginmanager.register
    register(RunFolders())
    config.add_cleanup(NcclLog(witness_folder).end)
    # Before Progress, so that no rank holds its lock while it waits for the gang.
    coverage = WholeCoverage(config, link)
    if coverage.is_measured:
        register(coverage)
    register(nearest := Nearest(link))
    register(limits := Limits(link))
    register(progress := Progress(config, link, nearest, limits, coverage))
    config.add_cleanup(progress.end)
    register(LastWords(link))
    if "selection" in link.welcome or "vetsTests" in link.welcome:
        register(Selection(config, link))
    if "tracebackFolder" in link.welcome:
        config.add_cleanup(Tracebacks(link.welcome["tracebackFolder"]).end)
