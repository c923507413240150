"""Run by the witness in a thread that hangs, just before its process is killed.

It tells which thread is being joined, or where the asyncio tasks wait. The answer is a pb::Process
in JSON, written to a descriptor that does not exist: the witness reads it from the system call.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from typing import Any

MOST_TASKS = 16
MOST_FRAMES = 64


def own_frames() -> Iterator[Any]:
    frame: Any = sys._getframe()
    while frame := frame.f_back:
        yield frame


def joined_thread() -> Any:
    threading = sys.modules["threading"]
    for frame in own_frames():
        if frame.f_code is threading.Thread.join.__code__:
            return frame.f_locals["self"]
    others = [one for one in threading.enumerate() if one is not threading.current_thread()]
    return next(one for one in others if not one.daemon)


def frames_of(task: Any) -> list[Any]:
    """Outermost first."""
    frames, awaited = [], task.get_coro()
    while frame := getattr(awaited, "cr_frame", None) or getattr(awaited, "gi_frame", None):
        frames.append(frame)
        awaited = getattr(awaited, "cr_await", None) or getattr(awaited, "gi_yieldfrom", None)
    return frames


def awaited_task(task: Any, pending: list[Any]) -> Any:
    """Directly, or through gather, wait, wait_for or a TaskGroup."""
    waiter = getattr(task, "_fut_waiter", None)
    holders = [waiter, getattr(waiter, "_children", None)]
    for frame in frames_of(task)[-1:]:
        if frame.f_globals["__name__"].startswith("asyncio."):
            names = frame.f_locals
            holders += [*names.values(), getattr(names.get("self"), "_tasks", None)]
    held = [one for many in holders for one in (many if isinstance(many, (list, set)) else [many])]
    return next((one for one in pending if any(one is other for other in held)), None)


def stack_from(task: Any, pending: list[Any]) -> list[dict[str, Any]]:
    """Innermost first. The tasks that it passes are taken from `pending`."""
    frames = []
    while task is not None:
        pending.remove(task)
        frames += frames_of(task)
        task = awaited_task(task, pending)
    return [
        {"function": one.f_code.co_name, "file": one.f_code.co_filename, "line": one.f_lineno}
        for one in frames[::-1][:MOST_FRAMES]
    ]


def tasks() -> list[dict[str, Any]]:
    """The one that the loop was started for comes first."""
    started_for = [one.f_locals.get(name) for one in own_frames() for name in ("future", "task")]

    def order(task: Any) -> tuple[bool, int, str]:
        return not any(task is one for one in started_for), len(task.get_name()), task.get_name()

    pending = sorted(sys.modules["asyncio"].all_tasks(), key=order)
    told: list[dict[str, Any]] = []
    while pending and len(told) < MOST_TASKS:
        told.append({"name": pending[0].get_name(), "pythonStack": stack_from(pending[0], pending)})
    return told


def answer(question: str) -> None:
    threads = []
    try:
        threads = tasks() if question == "tasks" else [{"tid": joined_thread().native_id}]
    finally:
        os.write(-2, json.dumps({"threads": threads}).encode())
