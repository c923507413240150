"""unittest, case by case: as a script, as `python -m unittest`, and by a glob."""

import json
import re
import zipapp

import pytest
from driver import PYTHON, Driver, Run

MODULE = "cases_of_each_kind"
SCRIPT = ("--framework", "unittest", "--", PYTHON, f"{MODULE}.py")
BY_MODULE = ("--", PYTHON, "-m", "unittest", MODULE)
OUTCOMES = {
    "A.test_fails": "failed",
    "A.test_known_to_fail": "skipped",
    "A.test_only_subtest_skips": "skipped",
    "A.test_passes": "passed",
    "A.test_skipped": "skipped",
    "A.test_subtest_skips": "passed",
    "A.test_subtests": "failed",
    "A.test_wrongly_known_to_fail": "failed",
    "BrokenSetUp.test_one": "failed",
    "BrokenSetUp.test_two": "failed",
    "SkippedSetUp.test_one": "skipped",
    "SkippedSetUp.test_two": "skipped",
    "WithServer.test_one": "passed",
    "WithServer.test_two": "passed",
}
ONE_CASE = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        {}\n"
MAIN = "if __name__ == '__main__':\n    unittest.main()\n"


def outcomes(run: Run) -> dict[str, str]:
    return {test.removeprefix(f"{MODULE}."): outcome for test, outcome in run.outcomes.items()}


def result(run: Run, name: str) -> dict:
    return next(test for test in run.report["tests"] if test["id"].endswith(name))


@pytest.mark.parametrize("command", [SCRIPT, BY_MODULE], ids=["script", "module"])
def test_each_case_has_its_result(rankwatch: Driver, command: tuple[str, ...]) -> None:
    run = rankwatch.run(*command)
    assert (outcomes(run), run.status, run.findings) == (OUTCOMES, 1, [])
    failure = result(run, "test_fails")
    assert failure["message"] == "AssertionError: 0.61 not greater than 0.65"
    assert (failure["output"].count("words of"), failure["file"]) == (1, f"{MODULE}.py")
    assert "unittest/case.py" not in failure["details"]
    assert re.findall(r"^subtest \(size=(.)", result(run, "subtests")["details"], re.M) == [
        "1",
        "3",
    ]
    assert result(run, "BrokenSetUp.test_two")["phase"] == "setup"
    assert result(run, "SkippedSetUp.test_two")["message"] == "no GPU"
    assert [test["left_behind"] for test in run.report["tests"]] == [[]] * len(OUTCOMES)


@pytest.mark.parametrize(
    ("step", "test", "phase"),
    [
        ("A.test_passes", "A.test_passes", "call"),
        ("tearDownClass", "WithServer.test_two", "teardown"),
        ("tearDownModule", "WithServer.test_two", "teardown"),
    ],
)
def test_a_crash_costs_its_case(rankwatch: Driver, step: str, test: str, phase: str) -> None:
    rankwatch.environment["DIE"] = step
    run = rankwatch.run(*SCRIPT)
    assert outcomes(run) == OUTCOMES | {test: "crashed"}
    assert (run.finding["test"], run.finding["phase"]) == (f"{MODULE}.{test}", phase)
    assert run.finding["command"] == [PYTHON, f"{MODULE}.py"]
    assert "rankwatch_unittest" not in str(run.finding["where"])


def test_a_crash_in_a_class_set_up_and_its_reproduction(rankwatch: Driver) -> None:
    rankwatch.environment["DIE"] = "setUpClass"
    first = rankwatch.run(*SCRIPT).findings[0]
    assert (first["test"], first["phase"]) == (f"{MODULE}.WithServer.test_one", "setup")
    again = rankwatch.bare("sh", "-c", first["reproduce"])
    assert again.status == 1
    assert re.search(r"^1 crashed in", again.stdout, re.MULTILINE)


def test_a_module_that_dies_on_import_is_left_out(rankwatch: Driver) -> None:
    dies = "import ctypes\nctypes.string_at(0)\n"
    rankwatch.write({"check_a.py": dies, "check_b.py": "1 / 0", "check_c.py": ONE_CASE.format(1)})
    run = rankwatch.run("--", PYTHON, "-munittest", "discover", "-p", "check_*.py")
    assert run.outcomes == {
        "check_a": "crashed",
        "check_b": "failed",
        "check_c.T.test_it": "passed",
    }
    assert result(run, "check_b")["message"] == "ZeroDivisionError: division by zero"


@pytest.mark.parametrize(
    ("text", "status", "expected"),
    [
        ("import no_such_module\n", 1, ["failed"]),
        (ONE_CASE.format("pass"), 3, []),
        ("import ctypes\nctypes.string_at(0)\n", 1, []),
        (ONE_CASE.format("pass") + "unittest.main(exit=False)\nexit(7)\n", 1, ["passed", "failed"]),
        (ONE_CASE.format("import os; os._exit(0)") + MAIN, 1, ["crashed"]),
        (
            "def test_it(): pass\nif __name__ == '__main__':\n import pytest\n"
            " exit(pytest.main([__file__]))",
            0,
            ["passed"],
        ),
    ],
    ids=["import-error", "no-main", "import-crash", "exit-code", "early-exit", "pytest"],
)
def test_a_script_is_green_only_if_its_tests_ran(
    rankwatch: Driver, text: str, status: int, expected: list[str]
) -> None:
    rankwatch.write({"script.py": text})
    run = rankwatch.run("--framework", "unittest", "--", PYTHON, "script.py")
    assert (run.status, list(run.outcomes.values())) == (status, expected)


@pytest.mark.parametrize(
    "command",
    [[PYTHON, "sub/it.py"], [PYTHON, "-I", "sub/it.py"], [PYTHON, "-m", "sub.it"], ["sub/it.py"]],
    ids=["script", "isolated", "module", "executable"],
)
def test_the_script_sees_what_it_would_alone(rankwatch: Driver, command: list[str]) -> None:
    script = f"""#!{PYTHON}
import atexit, multiprocessing, sys, unittest
class T(unittest.TestCase):
    def test_it(self):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            self.assertEqual(pool.apply(name), "__mp_main__")
def name():
    return __name__
def show():
    main = sys.modules["__main__"]
    print(sys.argv, sys.path[0], main.__file__, main.__package__, main.T, file=open("seen", "w"))
if __name__ == "__main__":
    atexit.register(show)
    unittest.main()
"""
    (rankwatch.directory / "sub").mkdir()
    rankwatch.write({"sub/it.py": script, "sub/json.py": "raise SystemExit('shadowed')"})
    (rankwatch.directory / "sub/it.py").chmod(0o755)
    assert rankwatch.bare(*command, "-v").status == 0
    bare = (rankwatch.directory / "seen").read_text()
    run = rankwatch.run("--framework", "unittest", "--", *command, "-v")
    assert run.outcomes == {"sub.it.T.test_it": "passed"}
    assert (rankwatch.directory / "seen").read_text() == bare


def test_suites_that_a_script_runs_in_turn(rankwatch: Driver) -> None:
    script = """import ctypes, unittest
class A(unittest.TestCase):
    def test_a(self): ctypes.string_at(0)
    def test_b(self): pass
class B(unittest.TestCase):
    def test_c(self):
        unittest.TextTestRunner().run(unittest.TestSuite([unittest.FunctionTestCase(self.fail)]))
for case in (A, B):
    unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromTestCase(case))
"""
    rankwatch.write({"s.py": script})
    run = rankwatch.run("--framework", "unittest", "--", PYTHON, "s.py")
    assert run.outcomes == {"s.A.test_a": "crashed", "s.A.test_b": "passed", "s.B.test_c": "passed"}


@pytest.mark.parametrize("options", [(), ("--isolate",)])
def test_tests_that_share_an_id_are_numbered(rankwatch: Driver, options: tuple[str, ...]) -> None:
    script = """import ctypes, unittest
def suite(*bodies):
    return unittest.TestSuite(map(unittest.FunctionTestCase, bodies))
unittest.TextTestRunner().run(suite(lambda: ctypes.string_at(0), lambda: 1, lambda: 1 / 0))
unittest.TextTestRunner().run(suite(lambda: 1))
"""
    rankwatch.write({"s.py": script})
    assert rankwatch.run("--framework", "unittest", *options, "--", PYTHON, "s.py").outcomes == {
        "<lambda>": "crashed",
        "<lambda>-2": "passed",
        "<lambda>-3": "failed",
        "<lambda>-4": "passed",
    }


def test_failures_that_the_program_takes_back(rankwatch: Driver) -> None:
    module = """import unittest
unittest.TestSuite([unittest.FunctionTestCase(lambda: 1 / 0)]).run(unittest.TestResult())
class T(unittest.TestCase):
    tries = 0
    def run(self, result):
        before = len(result.failures)
        super().run(result)
        if len(result.failures) > before:
            result.failures.pop()
            super().run(result)
    def test_second_time(self):
        self.tries += 1
        self.assertEqual(self.tries, 2)
    def test_never(self): self.fail()
"""
    rankwatch.write({"m.py": module})
    run = rankwatch.run("--", PYTHON, "-m", "unittest", "m")
    assert run.outcomes == {"m.T.test_never": "failed", "m.T.test_second_time": "flaky"}


@pytest.mark.parametrize("script", ["app", "app.pyz", "app.pyc"])
def test_whatever_python_runs_as_a_script(rankwatch: Driver, script: str) -> None:
    (rankwatch.directory / "app").mkdir()
    rankwatch.write({"app/__main__.py": ONE_CASE.format("pass") + MAIN})
    zipapp.create_archive(rankwatch.directory / "app")
    compiles = "import py_compile; py_compile.compile('app/__main__.py', 'app.pyc')"
    assert rankwatch.bare(PYTHON, "-c", compiles).status == 0
    run = rankwatch.run("--framework", "unittest", "--", PYTHON, script)
    assert (list(run.outcomes.values()), run.status) == (["passed"], 0)


def test_filters_waivers_retries_and_jobs(rankwatch: Driver) -> None:
    rankwatch.write({"waives.txt": f"{MODULE}.BrokenSetUp SKIP (bug 7)\n"})
    options = ("--waives", "waives.txt", "--filter", "test_two", "--filter", "test_fails")
    run = rankwatch.run(*options, "--retries", "1", "--jobs", "2", *BY_MODULE)
    assert outcomes(run) == {
        "A.test_fails": "failed",
        "BrokenSetUp.test_two": "waived",
        "SkippedSetUp.test_two": "skipped",
        "WithServer.test_two": "passed",
    }
    assert len(result(run, "test_fails")["attempts"]) == 1
    assert outcomes(rankwatch.run("--rerun-failed", run.folder)) == {"A.test_fails": "failed"}


def test_ranks_keep_in_step(rankwatch: Driver) -> None:
    script = """import ctypes, unittest
from mpi4py import MPI
class T(unittest.TestCase):
    def test_a(self):
        if MPI.COMM_WORLD.rank == 1:
            ctypes.string_at(0)
        MPI.COMM_WORLD.barrier()
    def test_b(self):
        self.assertEqual(MPI.COMM_WORLD.allreduce(1), 2)
"""
    rankwatch.write({"s.py": script})
    run = rankwatch.run("--ranks", "2", "--wireup", "mpi", "--", PYTHON, "-m", "unittest", "s")
    assert (run.outcomes, run.finding["rank"]) == (
        {"s.T.test_a": "crashed", "s.T.test_b": "passed"},
        1,
    )


def test_a_glob_makes_an_entry_of_each_script(rankwatch: Driver) -> None:
    (rankwatch.directory / "srt/models").mkdir(parents=True)
    scripts = {"srt/test_a.py": "pass", "srt/models/test_b.py": "self.fail()", "srt/other.py": "1"}
    rankwatch.write({name: ONE_CASE.format(body) + MAIN for name, body in scripts.items()})
    entry = {"framework": "unittest", "command": f"{PYTHON} srt/**/test_*.py"}
    rankwatch.write({"suite.yaml": json.dumps({"entries": [entry]})})
    tests = rankwatch.run("suite.yaml").report["tests"]
    assert [(test["entry"], test["id"], test["outcome"]) for test in tests] == [
        ("srt/models/test_b.py", "srt.models.test_b.T.test_it", "failed"),
        ("srt/test_a.py", "srt.test_a.T.test_it", "passed"),
    ]
    refusal = rankwatch("run", "--framework", "unittest", "--", PYTHON, "srt/tset_*.py")
    assert (refusal.status, "matches no file" in refusal.stderr) == (2, True)


RECORDING = """import json, sys, unittest
class Result(unittest.TextTestResult):
    def startTest(self, test):
        super().startTest(test)
        seen[test.id()] = "passed"
seen = {}
runner = unittest.TextTestRunner(resultclass=Result)
result = unittest.main(None, exit=False, testRunner=runner).result
skipped = result.skipped + result.expectedFailures
seen |= {test.id(): "skipped" for test, _ in skipped if test.id() in seen}
failed = result.failures + result.errors
seen |= {getattr(test, "test_case", test).id(): "failed" for test, _ in failed}
json.dump(seen, open("bare.json", "w"))
"""


def test_cpythons_own_tests_end_as_they_do_alone(rankwatch: Driver) -> None:
    if rankwatch.bare(PYTHON, "-c", "import test.test_csv").status != 0:
        pytest.skip("this Python lacks its `test` package")
    names = ["csv", "contextlib", "collections", "dataclasses", "enum", "shutil", "tempfile"]
    modules = [f"test.test_{name}" for name in names]
    rankwatch.bare(PYTHON, "-c", RECORDING, *modules)
    bare = json.loads((rankwatch.directory / "bare.json").read_text())
    run = rankwatch.run("--", PYTHON, "-m", "unittest", *modules)
    assert len(bare) > 1000
    assert (run.outcomes, run.findings) == (bare, [])
