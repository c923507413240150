"""Follows one run of a suite from test to test.

As under pytest, the set-up of a module or a class is a phase of its first test, and the teardown
one of its last.
"""

from __future__ import annotations

import sys
from contextlib import suppress
from time import perf_counter
from typing import Any

from rankwatch_session.link import Link, Message
from rankwatch_session.reporter import MOST_RERUNS, TRIVIAL_PHASE_S, Reporter
from rankwatch_session.texts import LONGEST_MESSAGE, head
from rankwatch_session.unfinished import Unfinished

from .failures import failure_of
from .fixtures import Fixtures
from .names import Names, is_of_loader

NO_RESULT = {"result": "SKIPPED", "skipReason": "unittest gave it no result"}


class Progress:
    """Its public methods are told of the steps of TestSuite.run, and of a TestResult's calls."""

    def __init__(self, link: Link, reporter: Reporter, names: Names, results: Any) -> None:
        self._link = link
        self._reporter = reporter
        self._names = names
        self._results = results
        self._unfinished = Unfinished(link)
        self._fixtures = Fixtures(link, self._unfinished)
        self._test: Any = None
        self._next: Any = None
        self._id = self._phase = ""
        self._started = 0.0
        self._is_new_class = self._has_module_failed = False
        self._result: Message = {}
        # What the set-up of the module or class has raised, which all its tests get.
        self._setup_failures: list[Message] = []
        self._setup_result: Message = {}
        self._held: list[Message] = []  # Failures that the test may yet withdraw.
        self._tries = self._failures_before = 0
        self._has_passed_a_subtest = False

    def class_torn_down(self, following: Any, _result: Any) -> None:
        self._next = following
        same_module = type(following).__module__ == type(self._test).__module__
        if following is not None and same_module:
            self.advance(following)

    def module_torn_down(self, _result: Any) -> None:
        self.advance(self._next)

    def class_to_set_up(self, test: Any, result: Any) -> None:
        self._has_module_failed = result._moduleSetUpFailed
        if test is self._test and self._is_new_class:
            self._fixtures.start(self._names.class_fixture(test))

    def advance(self, test: Any) -> None:
        """Ends the running test, and begins `test` unless it is None."""
        last, self._next = self._test, None
        self._is_new_class = type(test) is not type(last)
        is_new_module = type(test).__module__ != type(last).__module__
        if self._is_new_class:
            self._fixtures.keep_only([] if is_new_module else [self._names.module_fixture(test)])
        if last is not None:
            self._finish()
        if is_new_module or (self._is_new_class and not self._has_module_failed):
            self._setup_failures, self._setup_result = [], {}
        self._test = test if hasattr(test, "id") else None
        if self._test is None:
            return
        self._id, self._phase, self._result = self._names.id_of(test), "setup", {}
        self._tries, self._failures_before = 0, failures_in(self._results)
        self._has_passed_a_subtest = False
        self._reporter.start(self._id)
        self._started = perf_counter()
        self._fixtures.enter_test()
        if is_new_module:
            self._fixtures.start(self._names.module_fixture(test))

    def start_test(self, test: Any) -> None:
        # A suite of another kind takes none of the steps above.
        if test is not self._test and self._phase != "call":
            self.advance(test)
        if test is self._test:
            self._tries += 1
            self._fixtures.start("")
            self._enter("call")

    def stop_test(self, test: Any) -> None:
        if test is self._test:
            self._enter("teardown")

    def settle(self) -> None:
        """A `run` of the test's own may try again, and take its failure out of the results."""
        held, self._held = self._held, []
        if held and self._tries > 1 and failures_in(self._results) == self._failures_before:
            reruns = [{"message": one["message"], "details": one["details"]} for one in held]
            self._result = {"result": "PASSED", "reruns": reruns[:MOST_RERUNS]}
            return
        for failure in held:
            self._tell(failure)

    def add_success(self, test: Any) -> None:
        if test is self._test and not self._result:
            self._result = {"result": "PASSED"}

    def add_skip(self, _test: Any, reason: str) -> None:
        skip = {"result": "SKIPPED", "skipReason": head(reason)}
        if self._phase == "setup":
            self._setup_result = skip
        elif self._phase == "call" and not self._result:
            self._result = skip

    def add_expected_failure(self, test: Any, _error: Any) -> None:
        self._has_passed_a_subtest = False
        self.add_skip(test, "expected failure")

    def add_unexpected_success(self, _test: Any) -> None:
        self._fail({"message": "unexpected success", "details": "", "phase": "call"})

    def add_error(self, test: Any, error: Any) -> None:
        failure = failure_of(
            error[1], error[2], "collection" if is_of_loader(test) else self._phase
        )
        if is_of_loader(test):  # Its message holds the real traceback.
            failure["message"] = failure["message"].rstrip().rpartition("\n")[2]
        if self._phase == "setup":
            self._setup_failures.append(failure)
        self._fail(failure)

    def add_subtest(self, test: Any, subtest: Any, error: Any) -> None:
        if error is None:
            self._has_passed_a_subtest = True
        else:
            failure = failure_of(error[1], error[2], self._phase)
            label = head(subtest.id().removeprefix(test.id()).strip(), LONGEST_MESSAGE)
            first, newline, rest = failure["message"].partition("\n")
            failure["message"] = f"{first} (in subtest {label}){newline}{rest}"
            details = f"subtest {label}\n{failure['details']}"
            self._fail(failure | {"details": details, "subtest": label})

    def _enter(self, phase: str) -> None:
        self._phase = phase
        self._link.send({"captured": {"next": phase}})

    def _fail(self, failure: Message) -> None:
        if self._test is None:
            return
        self._result = {"result": "FAILED"}
        if self._phase == "call" and has_own_run(self._test):
            self._held.append(failure)
        else:
            self._tell(failure)

    def _tell(self, failure: Message) -> None:
        flush_output()
        self._reporter.note_work()
        self._reporter.fail(failure | {"tests": [self._id]})

    def _finish(self) -> None:
        self.settle()
        # The skip of one subtest leaves the test with no result of its own.
        if self._has_passed_a_subtest and self._result.get("result") == "SKIPPED":
            self._result = {"result": "PASSED"}
        if self._phase == "setup" and not self._result:
            for failure in self._setup_failures:
                self._fail(failure)
        duration_s = perf_counter() - self._started
        if duration_s > TRIVIAL_PHASE_S:
            self._reporter.note_work()
        flush_output()
        self._unfinished.tell()
        result = self._result or self._setup_result or NO_RESULT
        self._reporter.finish({"tests": [self._id], "durationS": duration_s, **result})
        self._phase = ""


def has_own_run(test: Any) -> bool:
    return not getattr(type(test).run, "__module__", "").startswith("unittest.")


def failures_in(results: Any) -> int:
    lists = ("failures", "errors", "unexpectedSuccesses")
    return sum(len(getattr(results, name, ())) for name in lists)


def flush_output() -> None:
    """Or what a test has printed would count as a later one's."""
    with suppress(AttributeError, OSError, ValueError):
        sys.__stdout__.flush()  # type: ignore[union-attr]
