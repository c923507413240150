"""Hands over what pytest captures, since pytest takes it along when it dies.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import pytest
from rankwatch_session.link import Link, line_of
from rankwatch_session.texts import tail

from .guard import guarded
from .reports import is_subtest

MOST_CAPTURED = 1 << 23
SILENCE_BEFORE = {phase: line_of({"captured": {"next": phase}}) for phase in ("call", "teardown")}


@guarded
class LastWords:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._shared_files = False

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        logging = session.config.pluginmanager.get_plugin("logging-plugin")
        if logging is None:
            return
        format_record = logging.report_handler.format

        def format_and_send(record: object) -> str:
            text: str = format_record(record)
            self._link.send({"logged": tail(text) + "\n"})
            return text

        logging.report_handler.format = format_and_send

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> None:
        if isinstance(collector, pytest.File):
            self._share_files(collector.config)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._share_files(item.config)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.sections:
            self._send_captured(report.sections, "", "collection")

    def send_those_of(self, report: pytest.TestReport) -> None:
        following = "call" if report.when == "setup" and report.passed else "teardown"
        if is_subtest(report):
            return
        if report.sections:
            self._send_captured(report.sections, f" {report.when}", following)
        elif report.when != "teardown":  # Then only the result follows.
            self._link.send_line(SILENCE_BEFORE[following])

    def _share_files(self, config: pytest.Config) -> None:
        """Called while capture is on: descriptors 1 and 2 then lead to its files."""
        if not self._shared_files and config.getoption("capture", None) == "fd":
            self._shared_files = True
            self._link.send({"captureFiles": True}, descriptors=(1, 2))

    def _send_captured(self, sections: list[tuple[str, str]], when: str, following: str) -> None:
        texts = dict(sections)
        captured = {"next": following}
        for stream in ("out", "err"):
            if text := texts.get(f"Captured std{stream}{when}"):
                captured[stream] = tail(text, MOST_CAPTURED)
        self._link.send({"captured": captured})
