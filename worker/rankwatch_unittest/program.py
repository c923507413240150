"""Gives each suite that a program runs a session, whatever runner it uses."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from functools import partial, wraps
from typing import Any
from unittest import TestResult, TestSuite, defaultTestLoader

from rankwatch_session.nccl_log import NcclLog

from .failures import users_part
from .names import Names, module_of_script
from .session import Session

USAGE_ERROR = 2


class Program:
    def __init__(self, socket: str, target: str, is_module: bool) -> None:
        self._socket = socket
        self._pid = os.getpid()
        self._names = Names(target if is_module else module_of_script(target))
        self._loads_by_name = is_module and target == "unittest"
        self._session: Session | None = None  # One that has yet to run its suite.
        self._has_run = self._is_running = False
        self._run_suite = TestSuite.run

    def run(self, main: Callable[[], None]) -> None:
        NcclLog(os.path.dirname(self._socket))
        self._await_suite()
        if self._loads_by_name:
            self._follow_imports()
        try:
            main()
        except SystemExit as exit_request:
            code = exit_request.code
            self._end(code if isinstance(code, int) else int(code is not None), exit_request)
            raise
        except Exception as error:
            self._end(1, error)
            own = users_part(error.__traceback__)
            sys.excepthook(type(error), error.with_traceback(own), own)
            sys.exit(1)
        self._end(0, None)

    def _await_suite(self) -> None:
        @wraps(self._run_suite)
        def run(suite: Any, result: Any, *rest: Any, **keywords: Any) -> Any:
            unwatched = partial(self._run_suite, suite, result, *rest, **keywords)
            # No runner shows a bare TestResult: it is the program's own business.
            if self._is_running or os.getpid() != self._pid or type(result) is TestResult:
                return unwatched()
            self._is_running = self._has_run = True
            self._stop_following_imports()
            session, self._session = self._session or Session(self._socket, self._names), None
            try:
                return session.run(unwatched, suite, result)
            finally:
                self._is_running = False

        TestSuite.run = run  # type: ignore[method-assign,assignment]

    def _follow_imports(self) -> None:
        """A module that dies as it is imported is named, and the next worker leaves it out."""
        session = self._session = Session(self._socket, self._names)
        loader: Any = defaultTestLoader
        load, find = loader.loadTestsFromName, loader._find_test_path

        def load_name(name: str, *rest: Any, **keywords: Any) -> Any:
            return load(name, *rest, **keywords) if session.may_import(name) else TestSuite()

        def find_path(path: str, *rest: Any, **keywords: Any) -> Any:
            may_be_module = path.endswith(".py") or os.path.exists(f"{path}/__init__.py")
            if may_be_module and not session.may_import(loader._get_name_from_path(path)):
                return None, False
            return find(path, *rest, **keywords)

        loader.loadTestsFromName, loader._find_test_path = load_name, find_path

    def _stop_following_imports(self) -> None:
        if self._session:
            del vars(defaultTestLoader)["loadTestsFromName"]
            del vars(defaultTestLoader)["_find_test_path"]

    def _end(self, status: int, error: BaseException | None) -> None:
        """Accounts for a program that has run no suite, and no pytest either."""
        if self._has_run or os.getpid() != self._pid or "rankwatch_pytest.session" in sys.modules:
            return
        session = self._session or Session(self._socket, self._names)
        if error and status not in (0, USAGE_ERROR):
            session.fail_to_load(error)
        session.end(status)
