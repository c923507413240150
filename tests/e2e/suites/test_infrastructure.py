"""Failures of the infrastructure, and retries of chosen causes."""

import pytest
from driver import PYTEST, REPOSITORY, Driver, Run
from launchers import NO_PLUGINS

TESTS = """
import ctypes, os, subprocess, sys, urllib.error
from pathlib import Path

def tries(name):
    with open(name, "a") as file:
        file.write(".")
    return len(Path(name).read_text())

def refuse():
    raise urllib.error.HTTPError("https://hub.example", 429, "Too Many Requests", None, None)

def test_download():
    if tries("download") == 1:
        refuse()
def test_never_downloads(): refuse()
def test_then_a_bug():
    if tries("bug") == 1:
        refuse()
    assert False
def test_server_cannot_download():
    subprocess.run(["sh", "-c", "echo 429 Client Error: Too Many Requests; exit 1"], check=True)
def test_quotes_the_error():
    expected = "429 Too Many Requests"
    assert tries("quotes") > 1
def test_full_disk():
    Path("/dev/full").write_text("x")
def test_gets_over_a_full_disk():
    print("No space left on device")
    assert False
def test_gets_over_a_refusal():
    print("HTTP Error 429 thrown while requesting HEAD\\nRetrying in 1s [Retry 1/5].")
    raise TypeError
def test_is_inaccurate():
    print("HTTP Error 429")
    assert 0.31 > 0.8
def test_expects_a_refusal():
    assert "HTTP Error 429" in "HTTP Error 500"
def test_shows_a_refusal():
    answer = "HTTP Error 429"
    assert not answer
def test_aborts():
    print("HTTP Error 429, retrying", flush=True)
    os.abort()
def test_crashes():
    if tries("crash") == 1:
        print("HTTP Error 429, waiting", flush=True)
        ctypes.string_at(0)
"""
PATTERNS = ("--log-patterns", REPOSITORY / "configs/infrastructure.yaml")


@pytest.fixture(autouse=True)
def tests(rankwatch: Driver) -> None:
    rankwatch.environment |= NO_PLUGINS
    rankwatch.write({"hub.py": TESTS})


def fates(run: Run) -> dict[str, tuple[str, int, bool]]:
    return {
        test["name"].removeprefix("test_"): (
            test["outcome"],
            len(test["attempts"]),
            test["infrastructure"],
        )
        for test in run.report["tests"]
    }


def test_only_the_infrastructure_is_retried(rankwatch: Driver) -> None:
    options = ("--retries", "2", "--retry-on", "infrastructure")
    run = rankwatch.run(*PATTERNS, *options, "--", *PYTEST, "hub.py")
    assert fates(run) == {
        "download": ("flaky", 1, True),
        "never_downloads": ("failed", 2, True),
        "then_a_bug": ("failed", 1, True),
        "server_cannot_download": ("failed", 2, True),
        "quotes_the_error": ("failed", 0, False),
        "full_disk": ("failed", 2, True),
        "gets_over_a_full_disk": ("failed", 0, False),
        "crashes": ("crashed", 0, False),
        "gets_over_a_refusal": ("failed", 0, False),
        "is_inaccurate": ("failed", 0, False),
        "expects_a_refusal": ("failed", 0, False),
        "shows_a_refusal": ("failed", 2, True),
        "aborts": ("crashed", 0, False),
    }
    assert run.status == 1
    reports = [run.file(name).read_text() for name in ("junit.xml", "report.html")]
    for text in (run.stdout, rankwatch("report", "--markdown", run.folder).stdout, *reports):
        assert "blamed on the infrastructure, for a full disk" in text


def test_only_a_cause_is_retried(rankwatch: Driver) -> None:
    tests = ("hub.py::test_download", "hub.py::test_crashes")
    run = rankwatch.run("--retry-on", "segfault", "--", *PYTEST, *tests)
    assert fates(run) == {"download": ("failed", 0, False), "crashes": ("flaky", 1, False)}


@pytest.mark.parametrize(
    ("option", "value", "words"),
    [
        ("--retry-on", "infra", "infrastructure"),
        ("--infrastructure", "429 (", "not a valid RE2 regex"),
        ("--infrastructure", "429|", "matches even an empty line"),
    ],
)
def test_bad_values(rankwatch: Driver, option: str, value: str, words: str) -> None:
    refusal = rankwatch("run", option, value, "--", "true")
    assert (refusal.status, words in refusal.stderr) == (2, True)
