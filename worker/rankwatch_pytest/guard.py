"""Keeps an error of this plugin from becoming a test's result: the plugin stands aside instead.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from collections.abc import Callable, Generator
from functools import wraps
from inspect import isgeneratorfunction, signature
from typing import Any, TypeVar, cast

from rankwatch_session.own_errors import give_up

Part = TypeVar("Part")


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

    @wraps(hook)
    def afterwards(part: Any, *arguments: Any) -> Generator[None, Any, None]:
        outcome = yield
        try:
            if not part._link.has_stood_aside:
                hook(part, *arguments, outcome=outcome)
        except Exception as error:
            give_up(part._link, error)

    guard: Any = wrapper if isgeneratorfunction(hook) else plain
    if "outcome" in signature(hook).parameters:
        guard = afterwards
    guard.__signature__ = signature(hook)  # pluggy 1.0 does not look behind `wraps`.
    return cast("Callable[..., Any]", guard)


def guarded(part: type[Part]) -> type[Part]:
    """Guards each hook of a class, whose objects keep their link in `_link`.

    A hook wrapper with nothing to do beforehand is no generator, but takes `outcome`. That is
    keyword-only, so that pluggy does not take it for an argument of the hook.
    """
    for name, hook in list(vars(part).items()):
        if name.startswith("pytest_"):
            setattr(part, name, guard_hook(hook))
    return part
