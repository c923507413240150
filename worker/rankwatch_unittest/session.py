"""One session with the witness: what is collected, and one run of a suite."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest import TestSuite

from rankwatch_session.link import Link, Message
from rankwatch_session.own_errors import attempt
from rankwatch_session.reporter import Reporter
from rankwatch_session.share import is_given_up, still_to_run, turned_down
from rankwatch_session.texts import head

from .failures import failure_of
from .names import Names, prune, tests_in, walk
from .progress import Progress


class Session:
    def __init__(self, socket: str, names: Names) -> None:
        self.link = Link(socket, unittest=True)
        self._reporter = Reporter(self.link)
        self._names = names
        self._selection: Message = self.link.welcome.get("selection", {})
        self._loading = names.main
        self.link.send({"sessionStarted": {}})

    def may_import(self, module: str) -> bool:
        """False for one that has ended an earlier worker."""
        if module in self._selection.get("fatalCollectors", ()):
            return False
        self._loading = head(module)
        self.link.send({"collecting": self._loading})
        return True

    def run(self, run: Callable[[], Any], suite: Any, result: Any) -> Any:
        progress = Progress(self.link, self._reporter, self._names, result)
        with ExitStack() as hooks:
            attempt(self.link, self._collect, suite, getattr(result, "failfast", False))
            attempt(self.link, self._follow, hooks, progress, suite, result)
            try:
                outcome = run()
            except BaseException as error:
                self.link.send({"interrupted": head(repr(error))})
                self.end(1, broken_off=True)
                raise
        attempt(self.link, progress.advance, None)
        self._reporter.wait_for_gang()
        self.end(0 if attempt(self.link, result.wasSuccessful) else 1)
        return outcome

    def fail_to_load(self, error: BaseException) -> None:
        """The script or module stands for the tests that it never got to."""
        name = self._loading
        failure = failure_of(error, error.__traceback__, "collection")
        self._reporter.fail(failure | {"tests": [name]})
        self._reporter.finish({"tests": [name], "result": "FAILED", "name": {"id": name}})

    def end(self, status: int, broken_off: bool = False) -> None:
        self.link.send({"sessionFinished": {"exitStatus": status, "brokenOff": broken_off}})
        self.link.close()

    def _collect(self, suite: Any, stops_at_failure: bool) -> None:
        self._names.number(tests := tests_in(suite))
        names = [(test, self._names.name_of(test)) for test in tests]
        ids = still_to_run(self.link, {name["id"] for _, name in names})
        ids -= turned_down(self.link, (name for _, name in names if name["id"] in ids))
        kept = [
            (test, name) for test, name in names if name["id"] in ids and self._may_run(test, name)
        ]
        self._reporter.collected((name for _, name in kept), {"maxFailures": int(stops_at_failure)})
        running = kept[:1] if self._selection.get("firstOnly") else kept
        if unwanted := {id(test) for test, _ in names} - {id(test) for test, _ in running}:
            prune(suite, lambda test: id(test) in unwanted)

    def _may_run(self, test: Any, name: Message) -> bool:
        if "givenUp" not in self._selection:
            return True
        keys = (self._names.module_fixture(test), self._names.class_fixture(test))
        return not is_given_up(self.link, name["id"], keys)

    def _follow(self, hooks: ExitStack, progress: Progress, top: Any, result: Any) -> None:
        """Only these objects change, so a test that runs unittest itself sees none of it."""

        def hook(owner: Any, method: str, tell: Callable[..., None], before: bool = False) -> None:
            original = getattr(owner, method, None)
            if original is None:
                return

            def hooked(*arguments: Any, **keywords: Any) -> Any:
                told = (*arguments, *keywords.values())[: tell.__code__.co_argcount - 1]
                if before:
                    attempt(self.link, tell, *told)
                outcome = original(*arguments, **keywords)
                if not before:
                    attempt(self.link, tell, *told)
                return outcome

            setattr(owner, method, hooked)
            if owner is result:
                hooks.callback(setattr, owner, method, original)

        for suite in walk(top):
            if isinstance(suite, TestSuite):
                hook(suite, "_tearDownPreviousClass", progress.settle, before=True)
                hook(suite, "_tearDownPreviousClass", progress.class_torn_down)
                hook(suite, "_handleModuleTearDown", progress.module_torn_down)
                hook(suite, "_handleClassSetUp", progress.class_to_set_up, before=True)
        hook(result, "startTest", progress.start_test, before=True)
        hook(result, "stopTest", progress.stop_test)
        hook(result, "addSuccess", progress.add_success)
        hook(result, "addSkip", progress.add_skip)
        hook(result, "addExpectedFailure", progress.add_expected_failure)
        hook(result, "addUnexpectedSuccess", progress.add_unexpected_success)
        hook(result, "addError", progress.add_error)
        hook(result, "addFailure", progress.add_error)
        hook(result, "addSubTest", progress.add_subtest)
