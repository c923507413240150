"""Every kind of junit.xml is valid by the Jenkins xUnit schema, whatever text the tests give."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
import unruly_suite
from driver import PYTEST, REPOSITORY, Driver
from unruly_suite import TEXT

SCHEMA = REPOSITORY / "build/tests/junit-10.xsd"


def valid_elements(rankwatch: Driver, file: Path) -> set[str]:
    """The tags in `file`, which must be valid, and each as `tag=type` too."""
    assert SCHEMA.exists(), f"{SCHEMA} is missing: run ./dev test"
    check = rankwatch.bare("xmllint", "--noout", "--nonet", "--schema", SCHEMA, file)
    assert check.status == 0, check.stderr
    elements = list(ElementTree.parse(file).iter())
    return {each.tag for each in elements} | {f"{e.tag}={e.get('type')}" for e in elements}


def test_schema_refuses_an_unknown_attribute(rankwatch: Driver) -> None:
    rankwatch.write({"good.xml": "<testsuites/>", "bad.xml": '<testsuites file="a"/>'})
    assert "testsuites" in valid_elements(rankwatch, rankwatch.directory / "good.xml")
    with pytest.raises(AssertionError, match="not allowed"):
        valid_elements(rankwatch, rankwatch.directory / "bad.xml")


def test_of_every_outcome(rankwatch: Driver) -> None:
    unruly_suite.write(rankwatch)
    run = rankwatch.run(*unruly_suite.OPTIONS, "suite.yaml")
    assert valid_elements(rankwatch, run.file("junit.xml")) >= {
        *("failure", "rerunFailure", "flakyFailure", "property", "system-out"),
        *("error=segfault", "error=killed", "error=incomplete", "skipped=waived", "skipped=None"),
    }
    markup = unruly_suite.MARKUP.replace("\ufffe", "\ufffd")
    assert sum(markup in case.attrib["name"] for case in run.junit) >= 2


def test_while_it_runs_and_once_it_is_killed(rankwatch: Driver) -> None:
    started = rankwatch.start("run", "--", "sh", "-c", "exec sleep 600", TEXT)
    assert started.folder is not None
    file, live = started.folder / "junit.xml", rankwatch.directory / "live.xml"
    started.wait_until(lambda: file.exists() and "sleep" in file.read_text(), "the first report")
    shutil.copy(file, live)
    started.process.kill()
    started.finish()
    rankwatch("report", started.folder)
    for each in (live, file):
        assert "error=incomplete" in valid_elements(rankwatch, each)


@pytest.mark.parametrize(
    ("subcommand", "arguments", "element"),
    [
        ("run", ["--shard", "2/2", "--", "true"], "testsuites"),
        ("run", ["--", "bin/gtest_shapes"], "testcase"),
        ("run", ["--", *PYTEST, "in_process.py::test_after_session"], "error=segfault"),
        ("run", ["--timeout", "100ms", "--", "sh", "-c", "sleep 600", TEXT], "error=hang"),
        ("run", ["--", "sh", "-c", "sleep 600 &", TEXT], "system-err"),
        ("stress", ["--count", "2", "--", "sh", "-c", "kill -ABRT $$", TEXT], "system-out"),
        ("exec", ["--", "sh", "-c", "kill -ABRT $$", TEXT], "error=killed"),
    ],
    ids=["empty", "gtest", "no_test", "hang", "warning", "stress", "exec"],
)
def test_of_other_runs(
    rankwatch: Driver, subcommand: str, arguments: list[str], element: str
) -> None:
    run = rankwatch.start(subcommand, *arguments).finish()
    assert element in valid_elements(rankwatch, run.file("junit.xml"))
