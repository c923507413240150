"""Reports what is collected, what starts, and how it ends.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from traceback import walk_stack
from typing import Any

import pytest
from rankwatch_session.exceptions import origin_of, python_stack
from rankwatch_session.link import Link, Message
from rankwatch_session.reporter import TRIVIAL_PHASE_S, Reporter
from rankwatch_session.texts import head, identifier
from rankwatch_session.unfinished import Unfinished

from .expected_errors import ExpectedErrors
from .guard import guarded
from .last_words import LastWords
from .limits import LARGEST_INT32, Limits
from .nearest import Nearest
from .reports import (
    HookWrapper,
    failure,
    id_of,
    junit_prefix,
    name_of,
    names_of,
    skip_reason,
)
from .results import Result

# How pytest-xdist tells that one of its workers has had a KeyboardInterrupt.
XDIST_INTERRUPT = "received keyboard-interrupt"
UNREPORTED: Message = {"result": "SKIPPED", "skipReason": "pytest gave it no result"}


@guarded
class Progress:
    def __init__(
        self,
        config: pytest.Config,
        link: Link,
        nearest: Nearest,
        limits: Limits,
        unfinished: Unfinished,
        last_words: LastWords,
        coverage: Message | None,
    ) -> None:
        self._nearest = nearest
        self._limits = limits
        self._unfinished = unfinished
        self._last_words = last_words
        self._coverage = coverage  # What WholeCoverage adds to the last message, if it runs.
        self._config = config
        self._link = link
        self._reporter = Reporter(link)
        self._collecting = ""
        self._running: str | None = None
        self._results: dict[str, Result] = {}
        self._origins: dict[str | None, Message] = {}  # Of the last exception in each phase.
        self._may_rerun = "pytest_rerunfailures" in sys.modules
        self._controls_xdist = False
        self._deselected_by_pytest = 0
        self._chosen_by_plugin = False
        self._broken_off = False
        self._exit_status = 0
        self._expected = ExpectedErrors()
        config.add_cleanup(self._expected.end)

    def pytest_sessionstart(self) -> None:
        self._controls_xdist = self._config.pluginmanager.has_plugin("dsession")
        top, folder = self._config.rootpath, self._config.invocation_params.dir
        root = os.path.relpath(top, folder)
        if top in folder.parents:
            root += f"::{folder.relative_to(top)}"  # ".." does not tell the way back.
        arguments = [head(word) for word in self._config.getoption("file_or_dir", None) or ()]
        start = {"arguments": arguments, "root": head(root)}
        self._link.send(
            {"sessionStarted": start | {"measuresCoverage": self._coverage is not None}}
        )

    def pytest_collectstart(self, collector: pytest.Collector) -> None:
        path = collector.nodeid.split("::")[0]
        if path not in ("", ".", self._collecting):
            self._collecting = path
            self._link.send({"collecting": identifier(path)})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._reporter.note_work()
        self._reporter.pause()
        if report.passed:
            return
        name = name_of(
            junit_prefix(self._config), report.nodeid, report.nodeid.split("::")[0], None
        )
        finished: Message = {"tests": [name["id"]], "name": name}
        if report.failed:
            self._reporter.fail(failure(report, "collection"))
            finished["result"] = "FAILED"
        else:
            finished.update(result="SKIPPED", skipReason=skip_reason(report))
        self._reporter.finish(finished)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> HookWrapper:
        found = len(items)
        yield
        self._chosen_by_plugin = len(items) < found - self._deselected_by_pytest

    def pytest_deselected(self, items: list[pytest.Item]) -> None:
        """-k, -m and --deselect choose the same way when a single test is named."""
        modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(sys._getframe()))
        caller = next(name for name in modules if not name.startswith(("pluggy", "rankwatch_")))
        if caller.startswith("_pytest."):
            self._deselected_by_pytest += len(items)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_collection_finish(self, session: pytest.Session) -> HookWrapper:
        yield
        most = self._config.getoption("maxfail", 0) or 0
        end = {"maxFailures": min(most, LARGEST_INT32), "chosenByPlugin": self._chosen_by_plugin}
        self._reporter.collected(names_of(session), end)
        self._unfinished.forget()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, *, outcome: Any) -> None:
        if outcome.excinfo is None:
            self._reporter.wait_for_gang()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> HookWrapper:
        self._reporter.start(id_of(item.nodeid))
        self._running = item.nodeid
        self._limits.tell_mark(item)
        outcome = yield
        if outcome.excinfo is None:
            self._running = None
            self._finish(item.nodeid)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None], *, outcome: Any) -> None:
        """Only afterwards has the error of a unittest case been put into `call`."""
        if outcome.excinfo is None:
            self._last_words.send_those_of(outcome.get_result())
        if call.excinfo is not None:
            # For a subtest that skips, pytest-subtests makes one that has no traceback to give.
            with suppress(TypeError):
                stack, limit_s = self._limits.without_alarm(python_stack(call.excinfo.tb))
                origin = origin_of(call.excinfo.value, stack)
                self._origins[call.when] = origin | {"passedLimitS": limit_s}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._controls_xdist:
            return  # pytest-xdist's workers have reported this themselves.
        failed = report.outcome == "failed"
        if failed or report.duration > TRIVIAL_PHASE_S:
            self._reporter.note_work()
        result = self._results.get(report.nodeid) or self._results.setdefault(
            report.nodeid, Result()
        )
        origin = self._origins.pop(report.when, {}) if failed else {}
        for final in result.add(report, origin, self._may_rerun):
            self._reporter.fail(final)
        if report.when == "teardown" and report.nodeid != self._running:
            self._finish(report.nodeid)  # Some plugins run tests in a loop of their own.

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest.exit, -x and --stepwise come here too, with exceptions of their own.
        self._broken_off = excinfo.type is KeyboardInterrupt or XDIST_INTERRUPT in str(
            excinfo.value
        )
        frames = [frame for frame in python_stack(excinfo.tb) if "/_pytest/" not in frame["file"]]
        place = " in {function} ({file}:{line})".format(**frames[0]) if frames else ""
        self._link.send({"interrupted": head(excinfo.exconly()) + place})

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        self._broken_off = True
        self._link.send({"interrupted": "an internal error, " + head(excinfo.exconly())})

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> HookWrapper:
        yield
        self._exit_status = int(session.exitstatus)

    def end(self) -> None:
        end: Message = {"exitStatus": self._exit_status, "nearest": self._nearest.names}
        end |= {"brokenOff": self._broken_off, **(self._coverage or {})}
        self._link.send({"sessionFinished": end})
        self._link.close()

    def _finish(self, test: str) -> None:
        known = self._results.pop(test, None)
        result = known.message if known else dict(UNREPORTED)
        self._origins.clear()
        self._unfinished.tell()
        if self._expected.take():
            result["expectedCudaError"] = True
        result["tests"] = [id_of(test)]
        self._reporter.finish(result)
