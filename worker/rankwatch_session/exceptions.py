"""Exceptions as parts of messages."""

from __future__ import annotations

from linecache import getline
from traceback import format_exception_only, walk_tb
from types import TracebackType

from .link import Message
from .texts import LONGEST_MESSAGE, head

MOST_CAUSES = 8
MOST_FRAMES = 256
LONGEST_LINE = 200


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


def origin_of(error: BaseException, stack: list[Message]) -> Message:
    """The part of a failure that says where it came from."""
    lines = [head(getline(one["file"], one["line"]).strip(), LONGEST_LINE) for one in stack]
    return {"pythonStack": stack, "sourceLines": lines, "causes": causes_of(error)}
