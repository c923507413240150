"""Sends NCCL's log to the witness, for as long as a test has no wishes of its own for it."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from typing import Any

LEVEL, FILE, CONFIGURATION = ("NCCL_DEBUG", "NCCL_DEBUG_FILE", "NCCL_CONF_FILE")
NAMES = (LEVEL, FILE, CONFIGURATION, "NCCL_DEBUG_LEVELS")
OWN_LEVEL = "Warn"  # The witness's spelling.
ENV_POSITION = 6  # Among the arguments of Popen._execute_child.


def _settings_in(environment: Mapping[Any, Any]) -> dict[str, str]:
    named = ((os.fsdecode(name), value) for name, value in environment.items())
    return {name: os.fsdecode(value) for name, value in named if name in NAMES}


class NcclLog:
    """Keeps the witness's settings in the C environment, or out of it.

    NCCL never logs again if it warns before it has read NCCL_CONF_FILE, so the C library is given
    that file's lines. os.environ does not show them, and never changes.

    A test's settings are seen by wrapping the functions that set them. An audit hook would see them
    too, but would slow every id(), open() and import for good.
    """

    def __init__(self, witness_folder: str) -> None:
        self._putenv, self._unsetenv = os.putenv, os.unsetenv
        self._wrapped: list[tuple[object, str, object, object]] = []
        self._shown = _settings_in(os.environ)
        self._usual_configuration = self._shown.get(CONFIGURATION)
        self._ours = {
            LEVEL: OWN_LEVEL,
            FILE: os.path.join(witness_folder, "nccl.log").replace("%", "%%"),
            CONFIGURATION: os.path.join(witness_folder, "nccl.conf"),
        }
        # The same configuration without the log.
        self._profiler_file = os.path.join(witness_folder, "nccl-profiler.conf")
        if not self._ours.items() & self._shown.items():
            return
        self._apply()
        self._wrap(os, "putenv", self._change)
        self._wrap(os, "unsetenv", self._change)
        self._wrap(os, "_clearenv", self._clear)
        self._wrap(subprocess.Popen, "_execute_child", self._start_child)

    def end(self) -> None:
        for owner, name, original, wrapper in self._wrapped:
            if getattr(owner, name) is wrapper:
                setattr(owner, name, original)

    def _has_own(self, settings: Mapping[str, str]) -> bool:
        usual = self._ours | {CONFIGURATION: self._usual_configuration}
        return any(value != usual.get(name) for name, value in settings.items())

    def _without_log(self, environment: Mapping[Any, Any]) -> dict[Any, Any]:
        rest = {}
        for name, value in environment.items():
            if self._ours.get(os.fsdecode(name)) != os.fsdecode(value):
                rest[name] = value
            elif os.fsdecode(name) == CONFIGURATION and os.access(self._profiler_file, os.R_OK):
                rest[name] = self._profiler_file
        return rest

    def _apply(self) -> None:
        wanted = self._shown
        if self._has_own(wanted):
            wanted = self._without_log(wanted)
        elif wanted.get(CONFIGURATION) == self._ours[CONFIGURATION]:
            wanted = self._ours
        for name in NAMES:
            if name in wanted:
                self._putenv(name, wanted[name])
            else:
                self._unsetenv(name)

    def _wrap(self, owner: Any, name: str, around: Callable[..., Any]) -> None:
        original = getattr(owner, name, None)
        if original is None:
            return

        @wraps(original)
        def wrapper(*arguments: Any, **keywords: Any) -> Any:
            return around(original, *arguments, **keywords)

        if owner is os:
            wrapper.__module__ = "os"  # Where pickle looks for it.
        setattr(owner, name, wrapper)
        self._wrapped.append((owner, name, original, wrapper))

    def _change(self, change: Callable[..., None], key: Any, *value: Any) -> None:
        change(key, *value)
        if type(key) is bytes and b"NCCL" not in key:
            return  # pytest sets a variable of its own in each phase.
        name = os.fsdecode(key)
        if name not in NAMES:
            return
        self._shown.pop(name, None)
        if value:
            self._shown[name] = os.fsdecode(value[0])
        self._apply()

    def _clear(self, clear: Callable[[], None]) -> None:
        clear()
        self._shown.clear()

    def _start_child(self, start: Callable[..., Any], popen: Any, *given: Any, **named: Any) -> Any:
        arguments = list(given)
        # Popen itself refuses what is no environment.
        with suppress(AttributeError, IndexError, TypeError):
            environment = arguments[ENV_POSITION]
            if self._has_own(_settings_in(environment)):
                arguments[ENV_POSITION] = self._without_log(environment)
        return start(popen, *arguments, **named)
