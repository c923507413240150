"""Exceptions as parts of messages."""

from __future__ import annotations

import re
from linecache import getline
from traceback import format_exception_only, walk_tb
from types import TracebackType

from .link import Message
from .texts import LONGEST_MESSAGE, head

MOST_CAUSES = 8
MOST_FRAMES = 256
LONGEST_LINE = 200
MOST_LINES_ABOVE = 500


def python_stack(traceback: TracebackType | None) -> list[Message]:
    """Returns the innermost frames, innermost first."""
    frames = [(frame.f_code, line) for frame, line in walk_tb(traceback)][::-1]
    return [
        {"function": head(code.co_name), "file": head(code.co_filename), "line": line or 0}
        for code, line in frames[:MOST_FRAMES]
    ]


def causes_of(error: BaseException) -> list[Message]:
    """Returns the exceptions that `error` was raised from, nearest first."""
    causes: list[Message] = []
    while len(causes) < MOST_CAUSES and (cause := error.__cause__) is not None:
        kind, _, message = "".join(format_exception_only(type(cause), cause)).partition(": ")
        causes.append(
            {"type": head(kind.strip()), "message": head(message.strip(), LONGEST_MESSAGE)}
        )
        error = cause
    return causes


def alike_above(frame: Message) -> int:
    """How many earlier lines of its function differ from its own in their digits at most."""

    def form(number: int) -> str:
        return re.sub(r"[\d.]+", "0", getline(frame["file"], number).strip()[:LONGEST_LINE])

    own, count = form(frame["line"]), 0
    for number in range(frame["line"] - 1, max(frame["line"] - MOST_LINES_ABOVE, 0), -1):
        if f"def {frame['function']}(" in getline(frame["file"], number):
            break
        count += form(number) == own
    return count


def origin_of(error: BaseException, stack: list[Message]) -> Message:
    """The part of a failure that says where it came from."""
    lines = [head(getline(one["file"], one["line"]).strip(), LONGEST_LINE) for one in stack]
    return {
        "pythonStack": stack,
        "sourceLines": lines,
        "alikeAbove": [alike_above(one) for one in stack],
        "causes": causes_of(error),
    }
