"""Registers the parts that follow one pytest session.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from pathlib import Path

import pytest
from rankwatch_session.link import Link
from rankwatch_session.nccl_log import NcclLog
from rankwatch_session.own_errors import attempt
from rankwatch_session.unfinished import Unfinished

from .fixtures import Fixtures
from .last_words import LastWords
from .limits import Limits
from .nearest import Nearest
from .progress import Progress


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
    # The package is compiled anew for each worker, so a part is imported only where it is needed.
    coverage = None
    if config.pluginmanager.has_plugin("_cov"):
        from .whole_coverage import WholeCoverage

        # Before Progress, so that no rank holds its lock while it waits for the gang.
        if (whole := WholeCoverage(config, link)).is_measured:
            register(whole)
            coverage = whole.verdict
    register(nearest := Nearest(link))
    register(limits := Limits(link))
    unfinished = Unfinished(link)
    last_words = LastWords(link)
    register(progress := Progress(config, link, nearest, limits, unfinished, last_words, coverage))
    config.add_cleanup(progress.end)
    register(last_words)
    register(Fixtures(link, unfinished))
    if "selection" in link.welcome or "vetsTests" in link.welcome:
        from .selection import Selection

        register(Selection(config, link))
    if "tracebackFolder" in link.welcome:
        from rankwatch_session.tracebacks import Tracebacks

        config.add_cleanup(Tracebacks(link.welcome["tracebackFolder"]).end)
