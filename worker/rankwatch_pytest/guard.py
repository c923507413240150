"""Keeps an error of this plugin from becoming a test's result: the plugin stands aside instead.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
from collections.abc import Callable, Generator
from functools import wraps
from inspect import isgeneratorfunction, signature
from signal import getsignal, valid_signals
from traceback import walk_tb
from typing import Any, TypeVar, cast

from .link import Link
from .texts import LONGEST_MESSAGE, head

Part = TypeVar("Part")


def is_from_signal_handler(error: Exception) -> bool:
    """A test's handler may raise in whatever code runs just then, and that is the test's error."""
    handlers = [getsignal(number) for number in valid_signals()]
    codes = [getattr(getattr(handler, "func", handler), "__code__", None) for handler in handlers]
    return any(frame.f_code in codes for frame, _ in walk_tb(error.__traceback__))


def give_up(link: Link, error: Exception) -> None:
    if is_from_signal_handler(error):
        raise error
    frames = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    file, line = [frame for frame in frames if frame[0].startswith(os.path.dirname(__file__))][-1]
    what = head(repr(error), LONGEST_MESSAGE)
    link.stand_aside(f"it met an error of its own, {what} at {os.path.basename(file)}:{line}")


def attempt(link: Link, step: Callable[..., Any], *arguments: Any) -> Any:
    """Gives None once the plugin has stood aside."""
    try:
        return None if link.has_stood_aside else step(*arguments)
    except Exception as error:
        give_up(link, error)
        return None


def guard_hook(hook: Callable[..., Any]) -> Callable[..., Any]:
    """These run a dozen times for each test, so they spell out what `attempt` does."""

    @wraps(hook)
    def plain(part: Any, *arguments: Any) -> Any:
        try:
            return None if part._link.has_stood_aside else hook(part, *arguments)
        except Exception as error:
            give_up(part._link, error)
            return None

    @wraps(hook)
    def wrapper(part: Any, *arguments: Any) -> Generator[None, Any, None]:
        link, steps = part._link, hook(part, *arguments)
        try:
            if not link.has_stood_aside:
                next(steps)
        except Exception as error:
            give_up(link, error)
        outcome = yield
        try:
            if not link.has_stood_aside:
                steps.send(outcome)
        except StopIteration:
            return
        except Exception as error:
            give_up(link, error)

    guard: Any = wrapper if isgeneratorfunction(hook) else plain
    guard.__signature__ = signature(hook)  # pluggy 1.0 does not look behind `wraps`.
    return cast("Callable[..., Any]", guard)


def guarded(part: type[Part]) -> type[Part]:
    """Guards each hook of a class, whose objects keep their link in `_link`."""
    for name, hook in list(vars(part).items()):
        if name.startswith("pytest_"):
            setattr(part, name, guard_hook(hook))
    return part
