"""pytest's plugins give the same results under rankwatch as bare, and ours is never the reason."""

import json
import shlex
from xml.etree import ElementTree

import pytest
from driver import PYTEST, REPOSITORY, Driver, Run, junit_cases, junit_outcome

PACKAGES = REPOSITORY / ".venv/pytests"
OWN_PYTEST = (str(REPOSITORY / ".venv/bin/python"), "-m", "pytest")
COVERED = (*OWN_PYTEST, "--cov=measured", "--cov-report=json", "covering.py")
COVERING = """
import os, measured
from moody import is_bad_try
def test_first(): measured.first()
def test_moody():
    if is_bad_try("crash"): os.abort()
    assert not is_bad_try("fail")
def test_second(): measured.second()
def test_third(): measured.third()
def test_zz_last():
    if is_bad_try("last"): os.abort()
"""


def use_pytest(rankwatch: Driver, version: int) -> None:
    folders = [PACKAGES / f"pytest{version}", *([PACKAGES / "plugins"] if version > 6 else [])]
    assert all(folder.exists() for folder in folders), "run ./dev setup"
    rankwatch.environment["PYTHONPATH"] = ":".join(map(str, folders))


def outcomes_of(cases: list[ElementTree.Element]) -> dict[str, str]:
    """pytest writes a case for each rerun, and one for a test and all its subtests."""
    return {case.get("name", ""): junit_outcome(case) for case in cases}


def properties_of(cases: list[ElementTree.Element]) -> list[dict[str, str]]:
    return [found.attrib for case in cases for found in case.iter("property")]


def covered_lines(rankwatch: Driver) -> tuple[list[int], list[int]]:
    report = json.loads((rankwatch.directory / "coverage.json").read_text())
    (rankwatch.directory / "coverage.json").unlink()
    return tuple(report["files"]["measured.py"][key] for key in ("executed_lines", "missing_lines"))


def result(run: Run, name: str) -> dict:
    return next(test for test in run.report["tests"] if test["id"].endswith(name))


WITHOUT_SUBTESTS = ("-k", "not subtest and not rerun")
AUTOLOAD_OFF = ("-p", "pytest_asyncio.plugin", *WITHOUT_SUBTESTS)
WAYS = {
    "coverage": ("--cov=measured", "--cov-report=json"),
    "xdist": ("-n", "1"),
    "forked": ("--forked", *WITHOUT_SUBTESTS),
    "split": ("--splits", "2", "--group", "1"),
    "autoload_off": AUTOLOAD_OFF,
}


# pytest-forked fails on pytest 9 by itself.
@pytest.mark.parametrize(
    ("version", "way"), [(v, way) for v in (7, 8, 9) for way in WAYS if (v, way) != (9, "forked")]
)
def test_results_are_those_of_bare_pytest(rankwatch: Driver, version: int, way: str) -> None:
    use_pytest(rankwatch, version)
    if way == "autoload_off":
        rankwatch.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    command = (*OWN_PYTEST, "plugged.py", *WAYS[way])
    bare = rankwatch.bare(*command, "--junitxml=bare.xml")
    cases = junit_cases(rankwatch.directory / "bare.xml")
    bare_coverage = covered_lines(rankwatch) if way == "coverage" else None
    run = rankwatch.run("--", *command)

    ours, theirs = outcomes_of(run.junit), outcomes_of(cases)
    # pytest's own file takes a subtest's skip for the whole test's.
    assert ours.pop("test_subtest_skips", "passed") != "failed"
    assert theirs.pop("test_subtest_skips", "passed") != "failed"
    assert ours == theirs
    assert (run.status, run.findings, run.report["problems"]) == (bare.status, [], [])
    assert not [note for note in run.report["notes"] if "stood aside" in note]
    assert properties_of(run.junit) == properties_of(cases) != []
    assert "illegal memory access" in result(run, "test_fails")["message"]
    if bare_coverage:
        assert covered_lines(rankwatch) == bare_coverage
    if way in ("coverage", "xdist"):
        junit = run.file("junit.xml").read_text()
        assert all(f"{key}={size}" in junit for key in ("head", "size") for size in (96, 160))
        rerun = result(run, "test_passes_on_a_rerun")
        assert (rerun["outcome"], len(rerun["attempts"])) == ("flaky", 1)


def test_a_subtest_that_passes_on_a_rerun_is_flaky(rankwatch: Driver) -> None:
    use_pytest(rankwatch, 9)
    test = """
from moody import is_bad_try
def test_parts(subtests):
    with subtests.test(part=1):
        assert not is_bad_try("fail")
"""
    rankwatch.write({"parts.py": test})
    rankwatch.environment["MOODS"] = "fail:1"
    run = rankwatch.run("--", *OWN_PYTEST, "--reruns=1", "parts.py")
    assert (run.status, run.outcomes) == (0, {"parts.py::test_parts": "flaky"})
    assert "part=1" in result(run, "test_parts")["attempts"][0]["message"]


@pytest.mark.parametrize(
    ("moods", "options", "flags", "status"),
    [
        ("fail:1", ["--retries", "1"], [], 0),
        ("crash:1 last:1", [], [], 1),
        ("crash:1", ["--jobs", "2"], [], 1),
        ("fail:1", ["--retries", "1"], ["-n", "1"], 0),
    ],
    ids=["retry", "relaunch", "jobs", "xdist"],
)
def test_coverage_is_that_of_the_whole_run(
    rankwatch: Driver, moods: str, options: list[str], flags: list[str], status: int
) -> None:
    use_pytest(rankwatch, 9)
    rankwatch.write({"covering.py": COVERING})
    rankwatch.environment["MOODS"] = moods
    run = rankwatch.run(*options, "--", *COVERED, *flags, "--cov-fail-under=100")
    assert covered_lines(rankwatch)[1] == []
    assert (run.status, len(run.outcomes)) == (status, 5)
    assert list(rankwatch.directory.glob(".coverage.*")) == []


def test_too_little_coverage_is_red_behind_a_flaky_test(rankwatch: Driver) -> None:
    use_pytest(rankwatch, 9)
    rankwatch.write({"covering.py": COVERING})
    rankwatch.environment["MOODS"] = "fail:1"
    run = rankwatch.run("--retries", "1", "--", *COVERED, "-k", "not third", "--cov-fail-under=99")
    assert run.status == 1
    assert "less than the 99" in run.report["tests"][-1]["message"]


def test_ranks_may_meet_in_conftest_under_coverage(rankwatch: Driver) -> None:
    use_pytest(rankwatch, 9)
    meeting = """
import glob, os, time
open(f"here.{os.environ['RANK']}", "w")
while len(glob.glob("here.*")) < 2: time.sleep(0.02)
"""
    rankwatch.write({"covering.py": COVERING, "conftest.py": meeting})
    assert rankwatch.run("--ranks", "2", "--", *COVERED, "--cov-fail-under=100").status == 0


@pytest.mark.parametrize("status", [0, 1])
def test_each_session_of_a_script_has_its_own_coverage(rankwatch: Driver, status: int) -> None:
    use_pytest(rankwatch, 9)
    first = [*COVERED, "--cov-fail-under=100", *(["-k", "not third"] if status else [])]
    script = f"{shlex.join(first)} && {shlex.join(OWN_PYTEST)} neighbours.py --cov=neighbours"
    rankwatch.write({"covering.py": COVERING})
    run = rankwatch.run("--jobs", "2", "--framework", "pytest", "--", "sh", "-c", script)
    assert (run.status, list(run.outcomes.values()).count("passed")) == (status, 7 - status)


def test_the_rest_runs_after_a_sigint_in_a_worker_of_xdist(rankwatch: Driver) -> None:
    tests = "import signal\ndef test_a(): signal.raise_signal(2)\ndef test_b(): pass\n"
    rankwatch.write({"stops.py": tests})
    run = rankwatch.run("--", *PYTEST, "-n", "1", "stops.py")
    assert list(run.outcomes.values()) == ["crashed", "passed"]


def test_reproduce_finds_a_test_that_a_plugin_chose(rankwatch: Driver) -> None:
    use_pytest(rankwatch, 9)
    rankwatch.environment["MOODS"] = "crash:1,2"
    first = rankwatch.run("--", *OWN_PYTEST, "moody.py", "--splits", "4", "--group", "2").finding
    again = rankwatch.run(*shlex.split(first["reproduce"])[2:])
    assert again.finding["signature"] == first["signature"]


def test_a_longer_timeout_mark_wins(rankwatch: Driver) -> None:
    test = "import time, pytest\n@pytest.mark.timeout(100)\ndef test_long(): time.sleep(2)\n"
    rankwatch.write({"marked.py": test})
    assert rankwatch.run("--timeout", "1s", "--", *PYTEST, "marked.py").status == 0


def test_a_lists_timeout_beats_that_of_pytest_timeout(rankwatch: Driver) -> None:
    files = {
        "slow.py": "import time\ndef test_a(): time.sleep(1)\n",
        "list.txt": "slow.py TIMEOUT (5)",
    }
    rankwatch.write(files)
    assert rankwatch.run("--test-list", "list.txt", "--", *PYTEST, "--timeout=0.2").status == 0


def test_few_descriptors_are_enough(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *PYTEST, "neighbours.py", under=["prlimit", "--nofile=64:"])
    assert (run.status, len(run.outcomes)) == (0, 2)


def assert_stood_aside(run: Run, why: str, status: int) -> None:
    assert (run.status, run.findings, run.report["problems"]) == (status, [], [])
    assert [note for note in run.report["notes"] if "stood aside" in note and why in note]
    assert run.report["tests"][-1]["outcome"] == ("failed" if status else "passed")


@pytest.mark.parametrize("status", [0, 1])
def test_the_plugin_stands_aside_on_an_old_pytest(rankwatch: Driver, status: int) -> None:
    use_pytest(rankwatch, 6)
    rankwatch.environment["MOODS"] = "fail:1" if status else ""
    run = rankwatch.run("--", *OWN_PYTEST, "-p", "no:cacheprovider", "moody.py")
    assert_stood_aside(run, "6.2.5", status)


@pytest.mark.parametrize("status", [0, 1])
def test_the_plugin_stands_aside_after_an_error_of_its_own(rankwatch: Driver, status: int) -> None:
    tests = """
import sys
def test_before(): pass
def test_breaks_it(): sys.modules["rankwatch_pytest.results"].is_subtest = None
def test_after(): assert %d == 0
"""
    rankwatch.write({"breaking.py": tests % status})
    run = rankwatch.run("--", *PYTEST, "breaking.py")
    assert_stood_aside(run, "TypeError", status)
    assert list(run.outcomes)[:-1] == ["breaking.py::test_before"]


@pytest.mark.parametrize("options", [("--isolate",), ("--retries", "1")], ids=["isolate", "retry"])
def test_a_failure_behind_standing_aside_is_red(rankwatch: Driver, options: tuple[str]) -> None:
    tests = """
import sys
from moody import is_bad_try
def test_flaky(): assert not is_bad_try("first")
def test_breaks_it(): sys.modules["rankwatch_pytest.results"].is_subtest = None
def test_fails(): assert False
"""
    rankwatch.write({"breaking.py": tests})
    rankwatch.environment["MOODS"] = "first:1" if "--retries" in options else ""
    assert rankwatch.run(*options, "--", *PYTEST, "breaking.py").status == 1


def test_a_script_with_autoload_off_is_judged_by_its_status(rankwatch: Driver) -> None:
    rankwatch.environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    run = rankwatch.run("--", "env", *PYTEST, "neighbours.py")
    assert_stood_aside(run, "AUTOLOAD", 0)
    assert len(rankwatch.exec("--", *PYTEST, "neighbours.py").outcomes) == 2


def test_a_session_without_the_plugin_is_no_hang_at_start_up(rankwatch: Driver) -> None:
    suite = f"""
        entries:
          - name: script
            command: [sh, -c, "unset PYTHONPATH; exec {" ".join(PYTEST)} waits.py"]
            framework: pytest
            startup_timeout: 8s
    """
    test = "import os, time\ndef test_a():\n  while not os.path.exists('go'): time.sleep(0.05)\n"
    rankwatch.write({"suite.yaml": suite, "waits.py": test})
    started = rankwatch.start("run", "suite.yaml")
    report = started.folder / "report.json"
    started.wait_until(lambda: report.exists() and "stood aside" in report.read_text(), "the note")
    rankwatch.write({"go": ""})
    assert_stood_aside(started.finish(), "has not loaded it", 0)
