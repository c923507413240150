"""pytest's reports and exceptions as parts of messages.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

from collections.abc import Generator, Iterator
from itertools import dropwhile, takewhile
from typing import Any

import pytest
from rankwatch_session.link import Message
from rankwatch_session.texts import LONGEST_MESSAGE, head, identifier, tail

HookWrapper = Generator[None, Any, None]


# The ids that tests had in the worker before this one, where they differ.
earlier_ids: dict[str, str] = {}


def id_of(nodeid: str) -> str:
    return earlier_ids.get(nodeid) or identifier(nodeid)


def junit_prefix(config: pytest.Config) -> str:
    return head(config.getoption("junitprefix", None) or "")


def name_of(prefix: str, nodeid: str, file: str, line: int | None) -> Message:
    """Names a test as pytest's --junitxml does."""
    test = id_of(nodeid)
    address, bracket, parameters = test.partition("[")
    names = address.split("::")
    names[0] = names[0].removesuffix(".py").replace("/", ".")
    name = names.pop() + bracket + parameters
    classname = ".".join([prefix, *names] if prefix else names)
    return {"id": test, "classname": classname, "name": name, "file": head(file), "line": line or 0}


def names_of(session: pytest.Session) -> Iterator[Message]:
    prefix = junit_prefix(session.config)
    return (name_of(prefix, item.nodeid, *item.location[:2]) for item in session.items)


def is_subtest(report: pytest.TestReport | pytest.CollectReport) -> bool:
    return hasattr(report, "context")


def skip_reason(report: pytest.TestReport | pytest.CollectReport) -> str:
    if hasattr(report, "wasxfail"):
        return head(f"expected failure: {report.wasxfail}".removesuffix(": "))
    reason = report.longrepr[2] if isinstance(report.longrepr, tuple) else report.longrepr
    return head(reason).removeprefix("Skipped: ")


def message_in(details: str) -> str:
    """For a report that has only its text, as one from pytest-forked's child has."""
    lines = details.rstrip().splitlines() or [""]
    from_last_error = dropwhile(lambda line: not line.startswith("E "), reversed(lines))
    errors = [line[1:].strip() for line in takewhile(lambda x: x[:1] == "E", from_last_error)]
    return "\n".join(reversed(errors)) or lines[-1]


def failure(report: pytest.TestReport | pytest.CollectReport, phase: str | None) -> Message:
    crash = getattr(report.longrepr, "reprcrash", None)
    details = report.longreprtext
    message = crash.message if crash else message_in(details)
    if not crash and phase == "collection":
        message = details.rstrip().rpartition("\n")[2]
    if is_subtest(report):
        message = f"{message} (in {report.head_line})"
        details = f"{report.head_line}\n{details}"
    return {
        "tests": [id_of(report.nodeid)],
        "message": head(message, LONGEST_MESSAGE),
        "details": tail(details),
        "phase": phase,
        "subtest": head(report.head_line or "") if is_subtest(report) else "",
    }
