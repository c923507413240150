"""Keeps rankwatch's time limits and pytest-timeout's in agreement.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import pytest
from rankwatch_session.link import Link, Message

from .guard import guarded

LARGEST_INT32 = (1 << 31) - 1


@guarded
class Limits:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._own_limit = 0.0

    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> None:
        listed = self._link.welcome.get("timeoutMarkS")
        if listed and has_timeouts(config):
            for item in items:
                own = item.get_closest_marker("timeout")
                if (seconds_of(own) or 0) < listed:
                    rest = {k: v for k, v in (own.kwargs if own else {}).items() if k != "timeout"}
                    item.add_marker(pytest.mark.timeout(listed, **rest), append=False)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_set_timer(self, settings: Any) -> None:
        self._own_limit = min(float(settings.timeout), LARGEST_INT32)
        # The timer must not start long before the witness's clock does.
        wait = self._link.welcome.get("acknowledgesResults", False) and self._own_limit > 0
        self._link.send({"ownLimitS": self._own_limit}, wait=wait)

    @pytest.hookimpl(optionalhook=True, tryfirst=True)
    def pytest_timeout_cancel_timer(self) -> None:
        self._link.send({"ownLimitS": 0})

    def tell_mark(self, item: pytest.Item) -> None:
        mark = item.get_closest_marker("timeout")
        if mark is not None and (seconds := seconds_of(mark)):
            self._link.send({"markedLimitS": seconds})

    def without_alarm(self, stack: list[Message]) -> tuple[list[Message], float]:
        """If pytest-timeout has raised the exception: where the test was, and its limit."""
        for depth, frame in enumerate(stack):
            if frame["function"] == "timeout_sigalrm":
                waiting = [other for other in stack[depth:] if other["file"] != frame["file"]]
                return waiting, self._own_limit
        return stack, 0


def seconds_of(mark: pytest.Mark | None) -> float | None:
    """None for what is no number, which pytest-timeout itself refuses. 0 asks for no limit."""
    with suppress(KeyError, TypeError, ValueError):
        if mark is not None:
            seconds = float(mark.args[0] if mark.args else mark.kwargs["timeout"])
            return seconds if 0 < seconds < LARGEST_INT32 else LARGEST_INT32
    return None


def has_timeouts(config: pytest.Config) -> bool:
    """Whether pytest-timeout is loaded, under whatever name."""
    return any(line.startswith("timeout(") for line in config.getini("markers"))
