"""Tells whether `pytest.raises` has caught a CUDA error, where a dump would else fail the test.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from contextlib import suppress
from typing import Any

import pytest


class ExpectedErrors:
    def __init__(self) -> None:
        self.has_dumps = "dump-pipe" in os.environ.get("CUDA_COREDUMP_PIPE", "")
        self._seen = False
        self._fill = pytest.ExceptionInfo.fill_unfilled

        def fill(info: Any, caught: Any) -> None:
            with suppress(Exception):  # Its __str__ may raise.
                self._seen |= "cuda" in str(caught[1]).lower()
            self._fill(info, caught)

        self._install(fill)

    def take(self) -> bool:
        seen, self._seen = self._seen, False
        return seen

    def end(self) -> None:
        self._install(self._fill)

    def _install(self, fill: Any) -> None:
        if self.has_dumps:
            pytest.ExceptionInfo.fill_unfilled = fill  # type: ignore[method-assign]
