"""Keeps an error of rankwatch's own from becoming a test's result: it stands aside instead."""

from __future__ import annotations

import os
from collections.abc import Callable
from signal import getsignal, valid_signals
from traceback import walk_tb
from typing import Any

from .link import Link
from .texts import LONGEST_MESSAGE, head

OWN_FOLDER = os.path.dirname(os.path.dirname(__file__))


def is_from_signal_handler(error: Exception) -> bool:
    """A test's handler may raise in whatever code runs just then, and that is the test's error."""
    handlers = [getsignal(number) for number in valid_signals()]
    codes = [getattr(getattr(handler, "func", handler), "__code__", None) for handler in handlers]
    return any(frame.f_code in codes for frame, _ in walk_tb(error.__traceback__))


def give_up(link: Link, error: Exception) -> None:
    if is_from_signal_handler(error):
        raise error
    frames = [(frame.f_code.co_filename, line) for frame, line in walk_tb(error.__traceback__)]
    file, line = [frame for frame in frames if frame[0].startswith(OWN_FOLDER)][-1]
    what = head(repr(error), LONGEST_MESSAGE)
    link.stand_aside(f"it met an error of its own, {what} at {os.path.basename(file)}:{line}")


def attempt(link: Link, step: Callable[..., Any], *arguments: Any) -> Any:
    """Gives None once the plugin has stood aside."""
    try:
        return None if link.has_stood_aside else step(*arguments)
    except Exception as error:
        give_up(link, error)
        return None
