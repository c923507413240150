"""A plugin that writes pytest's own opinion of each test to outcomes.json."""

import json
from pathlib import Path

outcomes = {}


def pytest_collectreport(report):
    if not report.passed:
        outcomes[report.nodeid] = report.outcome


def pytest_runtest_logreport(report):
    if report.failed or outcomes.get(report.nodeid, "passed") == "passed":
        outcomes[report.nodeid] = report.outcome


def pytest_sessionfinish():
    Path("outcomes.json").write_text(json.dumps(outcomes))
