"""unittest's errors as parts of messages."""

from __future__ import annotations

from traceback import format_exception, format_exception_only, walk_tb
from types import TracebackType

from rankwatch_session.exceptions import origin_of, python_stack
from rankwatch_session.link import Message
from rankwatch_session.texts import LONGEST_MESSAGE, head, tail

PHASES = {"_callSetUp": "setup", "_callTearDown": "teardown", "_callCleanup": "teardown"}


def is_of_runner(traceback: TracebackType) -> bool:
    names = traceback.tb_frame.f_globals
    return "__unittest" in names or names.get("__package__") == __package__


def users_part(traceback: TracebackType | None) -> TracebackType | None:
    while traceback and is_of_runner(traceback):
        traceback = traceback.tb_next
    return traceback


def failure_of(error: BaseException, traceback: TracebackType | None, phase: str) -> Message:
    """`phase` is that of the test, unless the error came from its own setUp or tearDown."""
    own = users_part(traceback)
    frames = [frame for frame, _ in walk_tb(own)]
    while frames and "__unittest" in frames[-1].f_globals:
        frames.pop()  # Those of an assert method.
    callers = (frame.f_code.co_name for frame, _ in walk_tb(traceback))
    message = "".join(format_exception_only(type(error), error)).strip()
    details = "".join(format_exception(type(error), error, own, limit=len(frames) or None))
    return origin_of(error, python_stack(traceback)) | {
        "message": head(message, LONGEST_MESSAGE),
        "details": tail(details),
        "phase": next((PHASES[name] for name in callers if name in PHASES), phase),
    }
