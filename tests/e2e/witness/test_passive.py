"""Without ptrace or py-spy there is less evidence, but never a wrong answer."""

import pytest
from cases import DEATHS, FIRST, LAST, check, run_case, victim_of
from driver import BINARY, PYTEST, Driver, Run, has_frame

PASSIVE = ("--witness", "passive")

IN_SIGHT = [
    "null_write",
    "null_call",
    "stack_overflow",
    "thread_stack_overflow",
    "short_file",
    "illegal_instruction",
    "division_by_zero",
    "handler_exits",
    "handler_reraises",
    "failed_assert",
    "uncaught_exception_in_thread",
    "library_exits",
    "exit_0",
    "exit_139",
    "mpi_abort",
    "missing_symbol",
    "sigkill_from_own_thread",
    "sigkill_from_outside",
    "sigpipe",
    "file_size_limit",
    "hard_cpu_limit",
    "collection",
    "teardown",
    "after_session",
    "gtest_fault",
    "gtest_exit",
    "wait_for_child",
    "pytest_timeout_thread",
    "leak_after_setsid",
]

# Their own parent reaps these, so the witness may never learn how they ended.
OUT_OF_SIGHT = [
    "child",
    "grandchild",
    "inner_pytest",
    "xdist_worker",
    "sigkill_from_sibling",
    "sigsegv_from_sibling",
    "parent_death_signal",
    "oom_in_child_cgroup",
]


@pytest.mark.parametrize("name", IN_SIGHT + OUT_OF_SIGHT)
def test_cause_is_right_or_unknown(request: pytest.FixtureRequest, name: str) -> None:
    case = DEATHS[name]
    run = run_case(request, case, *PASSIVE)
    victim = victim_of(run, case)
    unseen = name in OUT_OF_SIGHT and not run.findings
    if not unseen:
        assert run.finding["cause"] in (case.cause, "unknown")
        assert run.finding["severity"] == case.severity
        assert run.finding["test"] == (victim if case.test is None else case.test)
    outcome = "failed" if unseen else case.outcome
    assert run.outcomes == dict.fromkeys(case.neighbours, "passed") | {victim: outcome}
    assert (run.report["witness"], run.status) == ("passive", case.status)


def test_own_time_limit_is_known_to_a_late_witness(rankwatch: Driver) -> None:
    test = """
import subprocess, time, os, pytest

def test_stalls_the_witness():
    script = "sleep 0.3; kill -STOP $0; sleep 1.5; kill -CONT $0"
    subprocess.Popen(["sh", "-c", script, str(os.getppid())])

@pytest.mark.timeout(2, method="thread", func_only=True)
def test_hangs(slow_set_up):
    time.sleep(600)

@pytest.fixture
def slow_set_up():
    time.sleep(0.8)
"""
    rankwatch.write({"late.py": test})
    run = rankwatch.run(*PASSIVE, "--", *PYTEST, "late.py")
    assert run.outcomes["late.py::test_hangs"] == "timed_out"


def assert_passive_saw_sigsegv(run: Run) -> None:
    assert (run.finding["cause"], run.finding["signal"]) == ("unknown", "SIGSEGV")
    assert run.finding["evidence"] != []
    assert (run.report["witness"], run.status) == ("passive", 1)


def test_bare_sigsegv_is_unknown(rankwatch: Driver) -> None:
    assert_passive_saw_sigsegv(rankwatch.run(*PASSIVE, "--", "bin/die", "WriteThroughNull"))


def test_trace_is_the_default(rankwatch: Driver) -> None:
    assert rankwatch.run("--", "true").report["witness"] == "trace"


@pytest.mark.parametrize(
    "under",
    [["bin/refuse_ptrace"], ["strace", "-f", "-e", "trace=none", "-o", "/dev/null"]],
    ids=["seccomp", "strace"],
)
def test_passive_is_chosen_where_ptrace_is_refused(rankwatch: Driver, under: list[str]) -> None:
    run = rankwatch.run("--", "bin/die", "WriteThroughNull", under=under)
    assert_passive_saw_sigsegv(run)
    assert "ptrace" in " ".join(run.report["notes"])


def test_demanding_trace_where_it_is_refused_is_an_error(rankwatch: Driver) -> None:
    run = rankwatch.run("--witness", "trace", "--", "true", under=["bin/refuse_ptrace"])
    assert run.status in (2, 3)
    assert "ptrace" in run.output


@pytest.mark.parametrize("name", ["null_write", "thread_join"])
def test_python_stack_without_py_spy(
    request: pytest.FixtureRequest, rankwatch: Driver, name: str
) -> None:
    rankwatch.environment["RANKWATCH_PY_SPY"] = "/nonexistent"
    check(run_case(request, DEATHS[name]), DEATHS[name])


@pytest.mark.parametrize(
    ("name", "function"), [("null_write", "test_null_write"), ("spin", "poll_flag")]
)
def test_python_stack_with_neither_py_spy_nor_ptrace(
    request: pytest.FixtureRequest, rankwatch: Driver, name: str, function: str
) -> None:
    rankwatch.environment["RANKWATCH_PY_SPY"] = "/nonexistent"
    run = run_case(request, DEATHS[name], *PASSIVE)
    assert has_frame(run.finding["python_stack"], function)


def test_nested_runs_keep_their_tests_apart(rankwatch: Driver) -> None:
    outer = rankwatch.run("--", *PYTEST, "nested.py")
    inner = Run(0, "", "", rankwatch.directory / "inner")
    assert (outer.outcomes, outer.findings) == ({"nested.py::test_runs_rankwatch": "passed"}, [])
    assert (inner.outcomes, inner.findings) == ({FIRST: "passed", LAST: "passed"}, [])


def test_nested_run_reports_a_death(rankwatch: Driver) -> None:
    outer = rankwatch.run("--", BINARY, "run", "--out", "inner", "--", "bin/die", "CallAbort")
    inner = Run(1, "", "", rankwatch.directory / "inner")
    assert inner.finding["cause"] in ("abort", "unknown")
    assert inner.finding["signal"] == "SIGABRT"
    assert outer.causes in ([], ["abort"])
    assert outer.status == 1
