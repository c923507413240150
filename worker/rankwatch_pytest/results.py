"""Puts one test's reports together into its result.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import pytest
from rankwatch_session.link import Message
from rankwatch_session.reporter import MOST_RERUNS
from rankwatch_session.texts import LONGEST_MESSAGE, head, tail

from .reports import failure, is_subtest, skip_reason

MOST_PROPERTIES = 1000


class Result:
    def __init__(self) -> None:
        self.message: Message = {"result": "PASSED", "durationS": 0.0}
        self._held: list[Message] = []
        self._is_rerun = False

    def add(self, report: pytest.TestReport, origin: Message, may_rerun: bool) -> list[Message]:
        """Returns the failures that are now final.

        A subtest's is not while the test may be run again, since that would withdraw it.
        """
        outcome: str = report.outcome
        subtest = is_subtest(report)
        if report.when == "setup" and self._is_rerun:
            self._is_rerun = False
            self.message.update(result="PASSED", durationS=0.0)
        if outcome == "failed":
            self._held.append(failure(report, report.when) | origin)
        if not subtest:
            self.message["durationS"] += report.duration
        if outcome == "rerun":
            self._note_rerun(report)
        # pytest-rerunfailures gives the report of the set-up after those of the subtests.
        if may_rerun and (subtest or (report.when == "setup" and report.passed)):
            return []
        final, self._held = self._held, []
        if final:
            self.message["result"] = "FAILED"
        is_plain = outcome == "passed" and self.message["result"] == "PASSED"
        if not subtest and (report.user_properties or not is_plain):
            self._add_details(report)
        return final

    def _note_rerun(self, report: pytest.TestReport) -> None:
        failures = [*self._held, *([failure(report, report.when)] if report.longrepr else [])]
        self._held = []
        reruns = self.message.setdefault("reruns", [])
        if not self._is_rerun and len(reruns) < MOST_RERUNS:
            rerun = {
                "message": failures[0]["message"] if failures else "",
                "details": tail("\n\n".join(one["details"] for one in failures)),
                "durationS": self.message["durationS"],
            }
            reruns.append(rerun)
        self._is_rerun = True

    def _add_details(self, report: pytest.TestReport) -> None:
        if self.message["result"] == "FAILED":
            self.message["output"] = tail(report.capstdout + report.capstderr + report.caplog)
        elif report.skipped:
            self.message.update(result="SKIPPED", skipReason=skip_reason(report))
        if report.user_properties:
            self.message["properties"] = [
                {"name": head(name, LONGEST_MESSAGE), "value": head(value, LONGEST_MESSAGE)}
                for name, value in report.user_properties[:MOST_PROPERTIES]
            ]
