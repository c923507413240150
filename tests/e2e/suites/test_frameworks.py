"""Ids, outcomes and JUnit names are the framework's own, and every test runs once."""

import json
from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

import pytest
from cases import FIRST, LAST
from driver import PROGRAMS, PYTEST, REPOSITORY, Driver, Run, has_frame, junit_cases, junit_outcome


@pytest.fixture(params=["distribution", "newest"])
def any_pytest(request: pytest.FixtureRequest) -> Sequence[str]:
    if request.param == "distribution":
        return PYTEST
    python = REPOSITORY / ".venv/bin/python"
    if not python.exists():
        pytest.skip("./dev has not made .venv, which has the newest pytest")
    return (str(python), "-m", "pytest")


def rows(cases: Iterable[Element]) -> list[tuple[str, ...]]:
    keys = ("classname", "name")
    return sorted((*(case.get(key, "") for key in keys), junit_outcome(case)) for case in cases)


def assert_same(run: Run, outcomes: dict[str, str], junit: Sequence[Element]) -> None:
    assert run.outcomes == outcomes
    assert rows(run.junit) == rows(junit)
    files = sorted((test["name"], test["file"]) for test in run.report["tests"])
    assert files == sorted((case.get("name", ""), case.get("file", "")) for case in junit)
    assert run.findings == []
    assert run.status == int("failed" in outcomes.values())


def compare_with_pytest(rankwatch: Driver, *command: str) -> Run:
    own = ["-q", "-p", "record_outcomes", "--junitxml=own.xml", "-o", "junit_family=xunit1"]
    rankwatch.bare(*command, *own)
    outcomes = json.loads((rankwatch.directory / "outcomes.json").read_text())
    run = rankwatch.run("--", *command)
    assert_same(run, outcomes, junit_cases(rankwatch.directory / "own.xml"))
    return run


def compare_with_gtest(rankwatch: Driver, *command: str) -> Run:
    rankwatch.bare(*command, "--gtest_output=xml:own.xml")
    own = junit_cases(rankwatch.directory / "own.xml")
    outcomes = {f"{case.get('classname')}.{case.get('name')}": junit_outcome(case) for case in own}
    run = rankwatch.run("--", *command)
    assert_same(run, outcomes, own)
    return run


def test_pytest_stays_out_of_run_folders(rankwatch: Driver) -> None:
    assert rankwatch("run", "--out", "suite/earlier", "--", "true").status == 0
    for file in ("suite/test_own.py", "suite/earlier/test_stray.py"):
        rankwatch.write({file: "def test_it(): pass\n"})
    assert list(rankwatch.run("--", *PYTEST, "suite").outcomes) == ["suite/test_own.py::test_it"]


def test_networkx(rankwatch: Driver) -> None:
    # Those left out spend half of the suite's time in the garbage collector.
    options = ("--pyargs", "networkx.classes", "-k", "not test_memory_leak")
    run = compare_with_pytest(rankwatch, *PYTEST, *options)
    assert len(run.outcomes) > 1000


def test_every_pytest_outcome(rankwatch: Driver, any_pytest: Sequence[str]) -> None:
    run = compare_with_pytest(rankwatch, *any_pytest, "outcomes.py")
    assert set(run.outcomes.values()) == {"passed", "failed", "skipped"}
    tests = {test["name"]: test for test in run.report["tests"]}
    assert "the alphabet is <broken> & odd" in tests["test_fails"]["message"]
    assert "needs two GPUs" in tests["test_marked_skip"]["message"]
    phases = [tests[f"test_{name}"]["phase"] for name in ("setup_error", "fails", "teardown_error")]
    assert phases == ["setup", "call", "teardown"]


def test_every_pytest_outcome_under_xdist(rankwatch: Driver) -> None:
    run = compare_with_pytest(rankwatch, *PYTEST, "-n", "2", "outcomes.py")
    assert set(run.outcomes.values()) == {"passed", "failed", "skipped"}


def test_deselected_tests_do_not_appear(rankwatch: Driver) -> None:
    run = compare_with_pytest(rankwatch, *PYTEST, "neighbours.py", "-k", "not first")
    assert list(run.outcomes) == [LAST]


def test_files_that_fail_or_skip_in_collection(
    rankwatch: Driver, any_pytest: Sequence[str]
) -> None:
    files = {
        "broken.py": "import no_such_module\n",
        "optional.py": "import pytest\npytest.skip('no GPU', allow_module_level=True)\n",
    }
    rankwatch.write(files)
    command = [*any_pytest, "--continue-on-collection-errors", *files, "neighbours.py"]
    assert compare_with_pytest(rankwatch, *command).outcomes["broken.py"] == "failed"


def test_collection_error_stops_the_session_as_usual(rankwatch: Driver) -> None:
    rankwatch.write({"broken.py": "import no_such_module\n"})
    run = rankwatch.run("--", *PYTEST, "broken.py", "neighbours.py")
    outcomes = run.outcomes
    assert outcomes.pop("broken.py") == "failed"
    assert set(outcomes.values()) <= {"not_run"}
    assert (run.findings, run.status) == ([], 1)
    assert "no_such_module" in run.output


@pytest.mark.parametrize(
    ("victim", "outcome"),
    [("outcomes.py::test_fails", "failed"), ("in_process.py::test_null_write", "crashed")],
    ids=["failure", "crash"],
)
def test_exitfirst_stops_the_run(rankwatch: Driver, victim: str, outcome: str) -> None:
    run = rankwatch.run("--", *PYTEST, "-x", FIRST, victim, LAST)
    assert run.outcomes == {FIRST: "passed", victim: outcome, LAST: "not_run"}
    assert run.status == 1


def test_death_in_either_pytest(rankwatch: Driver, any_pytest: Sequence[str]) -> None:
    victim = "descendants.py::test_inner_pytest_has_last_words"
    run = rankwatch.run("--", *any_pytest, FIRST, victim, LAST)
    assert run.outcomes == {FIRST: "passed", victim: "crashed", LAST: "passed"}
    assert run.finding["test"] == "in_process.py::test_last_words"
    assert has_frame(run.finding["python_stack"], "test_last_words")
    assert "printed during setup" in run.finding["last_output"]


def run_resumed(
    rankwatch: Driver, command: Sequence[str], fatal: str
) -> tuple[Run, list[int], list[str]]:
    """The run, the numbers of the tests that started, and the processes that they started in."""
    rankwatch.environment["FATAL"] = fatal
    run = rankwatch.run("--", *command)
    words = (rankwatch.directory / "started.txt").read_text().split()
    return run, [int(number) for number in words[::2]], words[1::2]


@pytest.mark.parametrize(("fatal", "workers"), [("", 1), ("0 3", 3)], ids=["none", "some"])
def test_each_test_runs_once(
    rankwatch: Driver, any_pytest: Sequence[str], fatal: str, workers: int
) -> None:
    run, started, pids = run_resumed(rankwatch, [*any_pytest, "resumed.py::test_fixed_id"], fatal)
    assert started == [0, 1, 2, 3, 4]
    assert len(set(pids)) == workers
    expected = ["crashed" if str(number) in fatal else "passed" for number in started]
    assert list(run.outcomes.values()) == expected
    assert run.causes == ["segfault"] * len(fatal.split())


@pytest.mark.parametrize("fatal", ["1", "0 1 2 3 4"], ids=["some", "all"])
def test_each_test_runs_once_when_ids_are_random(
    rankwatch: Driver, any_pytest: list[str], fatal: str
) -> None:
    run, started, _ = run_resumed(rankwatch, [*any_pytest, "resumed.py::test_random_id"], fatal)
    assert started == [0, 1, 2, 3, 4]
    assert run.causes == ["segfault"] * len(fatal.split())
    assert run.status == 1


@pytest.mark.parametrize("binary", ["gtest_samples", "gtest_sample9", "gtest_sample10"])
def test_googletest_samples(rankwatch: Driver, binary: str) -> None:
    if not (PROGRAMS / binary).exists():
        pytest.skip("GoogleTest's sources were not in /usr/src/googletest at build time")
    assert "passed" in compare_with_gtest(rankwatch, f"bin/{binary}").outcomes.values()


@pytest.mark.parametrize(
    "flag",
    [
        "--gtest_filter=*",
        "--gtest_filter=*/*-*/0",
        "--gtest_brief=1",
        "--gtest_color=yes",
        "--gtest_print_time=0",
        "--gtest_also_run_disabled_tests",
        "--gtest_shuffle",
    ],
)
def test_every_gtest_outcome(rankwatch: Driver, flag: str) -> None:
    outcomes = compare_with_gtest(rankwatch, "bin/gtest_shapes", flag).outcomes
    assert (outcomes["Small/Numbered.IsOdd/1"], outcomes["Typed/0.IsOneByte"]) == (
        "failed",
        "passed",
    )


def test_gtest_says_why(rankwatch: Driver) -> None:
    tests = {test["id"]: test for test in rankwatch.run("--", "bin/gtest_shapes").report["tests"]}
    failure = tests["Plain.Fails"]
    assert 'arithmetic is <broken> & "odd"' in failure["message"] + failure["details"]
    assert "needs two GPUs" in tests["Plain.Skips"]["message"]
    assert tests["Plain.DISABLED_Test"]["outcome"] == "skipped"


def test_gtest_resumes_after_each_of_several_deaths(rankwatch: Driver) -> None:
    run = rankwatch.run("--", "bin/gtest_deaths", "--gtest_filter=Dies.Of*:Last.*-*Hang")
    assert run.causes == ["segfault", "abort", "early_exit"]
    assert list(run.outcomes.values()) == ["crashed", "crashed", "crashed", "passed"]


def test_script_with_two_sessions_is_resumed_in_the_second(rankwatch: Driver) -> None:
    script = '"$@" neighbours.py && "$@" resumed.py::test_fixed_id'
    rankwatch.environment["FATAL"] = "2"
    run = rankwatch.run("--framework", "pytest", "--", "sh", "-c", script, "sh", *PYTEST)
    assert sorted(run.outcomes.values()) == ["crashed"] + ["passed"] * 6
