"""Tells whether `pytest.raises` has caught a CUDA error, where a dump would else fail the test.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import pytest
from rankwatch_session.reporter import has_cuda_dumps


class ExpectedErrors:
    def __init__(self) -> None:
        self._has_dumps = has_cuda_dumps()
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
        if self._has_dumps:
            pytest.ExceptionInfo.fill_unfilled = fill  # type: ignore[method-assign]
