"""Reports what is collected, what starts, and how it ends.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from time import monotonic
from traceback import walk_stack

import pytest

from .expected_errors import ExpectedErrors
from .guard import guarded
from .limits import LARGEST_INT32, Limits
from .link import Link, Message
from .nearest import Nearest
from .reports import (
    HookWrapper,
    causes_of,
    failure,
    id_of,
    name_of,
    names_in_parts,
    python_stack,
    skip_reason,
)
from .results import Result
from .texts import head, identifier
from .unfinished import Unfinished

# Loading NCCL or CUDA takes longer than this, so the first test that uses either is followed by a
# pause. Another process may begin to use them at any time.
TRIVIAL_PHASE_S = 0.0005
PAUSE_INTERVAL_S = 0.1

# How pytest-xdist tells that one of its workers has had a KeyboardInterrupt.
XDIST_INTERRUPT = "received keyboard-interrupt"


@guarded
class Progress:
    def __init__(
        self,
        config: pytest.Config,
        link: Link,
        nearest: Nearest,
        limits: Limits,
        unfinished: Unfinished,
        coverage: Message | None,
    ) -> None:
        self._nearest = nearest
        self._limits = limits
        self._unfinished = unfinished
        self._pauses_between_tests = link.welcome.get("pausesBetweenTests", False)
        self._coverage = coverage  # What WholeCoverage adds to the last message, if it runs.
        self._config = config
        self._link = link
        self._in_step = link.welcome.get("inStep", False)
        self._acknowledged = link.welcome.get("acknowledgesResults", False)
        self._collecting = ""
        self._running: str | None = None
        self._results: dict[str, Result] = {}
        self._origins: dict[str | None, Message] = {}  # Of the last exception in each phase.
        self._may_rerun = "pytest_rerunfailures" in sys.modules
        self._deselected_by_pytest = 0
        self._chosen_by_plugin = False
        self._broken_off = False
        self._exit_status = 0
        self._next_pause = 0.0
        self._uses_gpu = self._may_be_broken = False
        self._is_outermost = not (link.welcome.get("inner") or hasattr(config, "workerinput"))
        self._expected = ExpectedErrors()
        config.add_cleanup(self._expected.end)

    def pytest_sessionstart(self) -> None:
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
        self._next_pause = 0
        self._pause()
        if report.passed:
            return
        name = name_of(self._config, report.nodeid, report.nodeid.split("::")[0], None)
        finished: Message = {"tests": [name["id"]], "name": name}
        if report.failed:
            self._send_result({"failed": failure(report, "collection")})
            finished["result"] = "FAILED"
        else:
            finished.update(result="SKIPPED", skipReason=skip_reason(report))
        self._send_result({"finished": finished})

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
        for tests in names_in_parts(session):
            self._link.send({"collected": {"tests": tests}})
        most = self._config.getoption("maxfail", 0) or 0
        end = {"maxFailures": min(most, LARGEST_INT32), "chosenByPlugin": self._chosen_by_plugin}
        self._link.send({"collected": end})
        self._unfinished.forget()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self) -> HookWrapper:
        outcome = yield
        if outcome.excinfo is None:
            self._wait_for_gang()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> HookWrapper:
        # A worker whose CUDA context is broken is replaced at the gate.
        self._wait_for_gang(self._may_be_broken and self._is_outermost)
        if self._pauses_between_tests:
            self._link.send({"pause": True}, wait=True)
        self._running = item.nodeid
        self._link.send({"start": id_of(item.nodeid)})
        self._limits.tell_mark(item)
        outcome = yield
        if outcome.excinfo is None:
            self._running = None
            self._finish(item.nodeid)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> None:
        if call.excinfo:
            # For a subtest that skips, pytest-subtests makes one that has no traceback to give.
            with suppress(TypeError):
                origin = self._limits.origin(python_stack(call.excinfo))
                self._origins[call.when] = origin | {"causes": causes_of(call.excinfo.value)}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._config.pluginmanager.has_plugin("dsession"):
            return  # pytest-xdist's workers have reported this themselves.
        if report.failed or report.duration > TRIVIAL_PHASE_S:
            self._next_pause = 0
        result = self._results.get(report.nodeid) or self._results.setdefault(
            report.nodeid, Result()
        )
        origin = self._origins.pop(report.when, {}) if report.failed else {}
        for final in result.add(report, origin, self._may_rerun):
            self._send_result({"failed": final})
        if report.when == "teardown" and report.nodeid != self._running:
            self._finish(report.nodeid)  # Some plugins run tests in a loop of their own.

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest.exit, -x and --stepwise come here too, with exceptions of their own.
        self._broken_off = excinfo.type is KeyboardInterrupt or XDIST_INTERRUPT in str(
            excinfo.value
        )
        frames = [frame for frame in python_stack(excinfo) if "/_pytest/" not in frame["file"]]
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

    def _pause(self) -> None:
        """Lets the witness read NCCL's log and the GPU's events while they are this test's."""
        if monotonic() >= self._next_pause:
            each_time = self._link.send({"pause": True}, wait=True).get("pauseEachTime")
            self._uses_gpu = bool(each_time)
            self._next_pause = 0 if each_time else monotonic() + PAUSE_INTERVAL_S

    def _send_result(self, message: Message) -> None:
        self._pause()
        self._link.send(message, wait=self._acknowledged)

    def _wait_for_gang(self, even_alone: bool = False) -> None:
        if self._in_step or even_alone:
            self._link.send({"gate": True}, wait=True)

    def _finish(self, test: str) -> None:
        unreported = {"result": "SKIPPED", "skipReason": "pytest gave it no result"}
        result: Message = self._results.pop(test).message if test in self._results else unreported
        self._origins.clear()
        self._unfinished.tell()
        if self._expected.take():
            result |= {"expectedCudaError": True}
        self._send_result({"finished": {"tests": [id_of(test)], **result}})
        has_failed = result["result"] == "FAILED"
        self._may_be_broken = self._uses_gpu and (has_failed or self._expected.has_dumps)
