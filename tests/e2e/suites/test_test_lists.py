"""`run --test-list`: each line of a list or a test-db file is an entry."""

import json
from pathlib import Path

import pytest
from driver import PROGRAMS, PYTEST, Driver, Run

TESTS = r"""
import os, pytest

@pytest.fixture(autouse=True)
def note(request):
    with open(os.environ["RAN"], "a") as file:
        print(os.getpid(), request.node.name, file=file)

@pytest.mark.parametrize("prompt", ["it's \"x\" (1, 2)", "a] b\n", "unlisted"])
def test_prompt(prompt):
    pass

@pytest.mark.filterwarnings("default")
def test_marked():
    pass

def test_greedy():
    pass

def test_greedy_batch():
    pass

class TestBeam:
    def test_narrow(self):
        pass

    def test_wide(self):
        pass
"""

TEST_DB = """\
version: 0.0.1
l0_demo:
- condition:
    ranges:
      system_gpu_count: {gte: 1, lte: 1}
    wildcards:
      gpu: ['*b200*']
    terms: {stage: pre_merge}
  tests:
  # The files need not exist yet.
  - unit/sampler -k "not slow" TIMEOUT (90)
  - accuracy/test_llm.py::TestLlama::test_fp8[tp:2] ISOLATION
  - full:H100/unit/hopper
- condition:
    terms: {stage: post_merge}
  tests:
  - unit/nightly
"""


@pytest.fixture(autouse=True)
def files(rankwatch: Driver) -> None:
    rankwatch.write({"test_a.py": TESTS, "ran.txt": ""})
    rankwatch.environment["RAN"] = str(rankwatch.directory / "ran.txt")


def run_list(rankwatch: Driver, lines: str, *options: str, command: tuple = PYTEST) -> Run:
    rankwatch.write({"list.txt": lines})
    return rankwatch.run("--test-list", "list.txt", *options, "--", *command)


def starts(rankwatch: Driver) -> dict[str, str]:
    """The pid in which each test ran, in their order."""
    lines = Path(rankwatch.environment["RAN"]).read_text().splitlines()
    pids = {name: pid for pid, name in (line.split(" ", 1) for line in lines)}
    assert len(pids) == len(lines), "a test ran twice"
    return pids


def test_lines_run_once_and_in_order(rankwatch: Driver) -> None:
    names = [
        'test_a.py -k "greedy and not batch"',
        'test_a.py::test_prompt[it\'s "x" (1, 2)]',
        r"test_a.py::test_prompt[a] b\n]",
        "test_a.py::TestBeam",
        "test_a.py -m 'filterwarnings'",
    ]
    marks = ["\tTIMEOUT (5)  # quick", " TIMEOUT (5)", "  ", " ISOLATION", ""]
    lines = [name + mark for name, mark in zip(names, marks, strict=True)]
    run = run_list(rankwatch, "\ufeff" + "\r\n".join([*lines, "", names[1]]))
    assert run.status == 0
    assert list(dict.fromkeys(test["entry"] for test in run.report["tests"])) == names
    pids = starts(rankwatch)
    prompts = [name.removeprefix("test_a.py::") for name in names[1:3]]
    assert list(pids) == ["test_greedy", *prompts, "test_narrow", "test_wide", "test_marked"]
    assert pids["test_narrow"] != pids["test_wide"]


def test_a_timeout_mark_beats_the_option(rankwatch: Driver) -> None:
    lines = "1 TIMEOUT (2)\n600\n"
    run = run_list(rankwatch, lines, "--timeout", "300ms", command=("sleep",))
    assert run.outcomes == {"1": "passed", "600": "timed_out"}


def test_marks_in_a_list_waive_its_lines(rankwatch: Driver) -> None:
    rankwatch.write({"test_b.py": "def test_red(): assert False\n"})
    run = run_list(rankwatch, "test_a.py SKIP (bug 7)\ntest_b.py XFAIL\n")
    assert run.status == 0
    assert run.outcomes == {"test_a.py": "waived", "test_b.py::test_red": "waived"}
    assert "list.txt:1: bug 7" in run.report["tests"][0]["message"]
    assert starts(rankwatch) == {}


def test_a_line_that_selects_nothing_is_an_error_with_near_names(rankwatch: Driver) -> None:
    near = {
        "test_a.py::TestBeam::test_narow": "test_a.py::TestBeam::test_narrow",
        "test_a.py::test_prompt[unlisetd]": "test_a.py::test_prompt[unlisted]",
        "tset_a.py::test_greedy": "test_a.py",
        "test_a.py -k gredy": "test_a.py::test_greedy",
        "0000000000": "selects none",
    }
    run = run_list(rankwatch, "\n".join([*near, "test_a.py::test_marked"]))
    assert run.status == 3
    assert run.outcomes == {"test_a.py::test_marked": "passed"}
    problems = {problem["entry"]: problem["summary"] for problem in run.report["problems"]}
    for number, (line, meant) in enumerate(near.items(), start=1):
        assert f"list.txt:{number}" in problems[line]
        assert meant in problems[line]


def test_a_googletest_binary_takes_lines_as_filters(rankwatch: Driver) -> None:
    lines = "Last.Passes\nBeams/Width.Fits/0\nFirst.*\nFirst.Pases\n"
    run = run_list(rankwatch, lines, command=(PROGRAMS / "gtest_deaths",))
    assert list(run.outcomes) == ["Last.Passes", "Beams/Width.Fits/0", "First.Passes"]
    assert run.status == 3
    assert "list.txt:4" in run.report["problems"][0]["summary"]


def test_a_test_db_is_narrowed_by_match_platform_and_waivers(rankwatch: Driver) -> None:
    rankwatch.write({"l0.yml": TEST_DB, "waives.txt": 'full:H100/unit/sampler -k "not slow" SKIP'})

    def dry_run(*options: str) -> Run:
        lists = ("--test-list", "l0.yml", "--waives", "waives.txt")
        return rankwatch("run", "--dry-run", "--json", *lists, *options, "--", *PYTEST)

    def actions(*options: str) -> dict[str, str]:
        entries = json.loads(dry_run(*options).stdout)["entries"]
        return {entry["name"]: entry["action"] for entry in entries}

    sampler, llama = 'unit/sampler -k "not slow"', "accuracy/test_llm.py::TestLlama::test_fp8[tp:2]"
    assert actions() == {sampler: "run", llama: "run", "unit/nightly": "run"}
    assert actions("--match", "system_gpu_count=4") == {"unit/nightly": "run"}
    chosen = actions("--match", "stage=pre_merge", "--match", "gpu=B200", "--platform", "H100")
    assert chosen == {sampler: "waive", llama: "run", "unit/hopper": "run"}
    refused = dry_run("--match", "stage=pre_merge", "--match", "gpu=A10")
    assert refused.status == 2
    assert "l0.yml:3 needs gpu=*b200*" in refused.stderr


def test_unit_tests_run_from_the_tests_folder(rankwatch: Driver) -> None:
    for folder in ("tests/integration/defs", "tests/unittest/core"):
        (rankwatch.directory / folder).mkdir(parents=True)
    rankwatch.write(
        {
            "tests/unittest/pytest.ini": "[pytest]\n",
            "tests/unittest/core/test_a.py": TESTS,
            "tests/integration/defs/pytest.ini": "[pytest]\n",
            "tests/integration/defs/test_e2e.py": "def test_chat(): pass\n",
            "tests/waives.txt": "unittest/core/test_a.py::TestBeam::test_wide SKIP\n",
        }
    )
    rankwatch.directory /= "tests/integration/defs"
    lines = "test_e2e.py::test_chat\nunittest/core -k Beam\n"
    run = run_list(rankwatch, lines, "--waives", "../../waives.txt")
    assert run.outcomes == {
        "test_e2e.py::test_chat": "passed",
        "core/test_a.py::TestBeam::test_narrow": "passed",
        "core/test_a.py::TestBeam::test_wide": "waived",
    }
