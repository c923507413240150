"""The table of ways to die, each with what a report must say of it, and the check against it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from signal import SIGKILL, SIGTERM, Signals
from typing import Any

import pytest
from driver import PYTEST, Driver, Json, Run, Started, has_frame, junit_outcome, words_of

FIRST, LAST = "neighbours.py::test_first", "neighbours.py::test_last"
SHORT_LIMIT = ("--timeout", "3s")


@dataclass(frozen=True)
class Case:
    """A run with one finding. What is None or empty is not checked, `outer_tests` aside."""

    command: Sequence[str]
    cause: str
    victim: str | None = None  # The test of the run; None for a command, which is its own test.
    outcome: str = "crashed"  # The victim's.
    neighbours: Sequence[str] = ()  # The other tests, which pass.
    options: Sequence[str] = ()
    needs: Sequence[str] = ()  # Fixtures.
    files: dict[str, str] = field(default_factory=dict)
    outside_signal: Signals | None = None  # Sent to the process named in victim.pid.

    severity: str = "error"
    test: str | None = None  # The test that is blamed, where it is not the victim.
    outer_tests: Sequence[str] = ()
    phase: str | None = None
    rank: int | None = None
    signal: str | None = None
    frames: Sequence[str] = ()
    python_frame: str | None = None
    sender_frame: str | None = None
    says: Sequence[str] = ()
    consequence_ranks: Sequence[int] = ()

    @property
    def status(self) -> int:
        return int(self.severity == "error")


def in_pytest(victim: str, cause: str, *, flags: Sequence[str] = (), **expected: Any) -> Case:
    command = [*PYTEST, *flags, FIRST, victim, LAST]
    return Case(command, cause, victim, neighbours=[FIRST, LAST], **expected)


def itself(name: str, cause: str, **expected: Any) -> Case:
    return in_pytest(f"in_process.py::{name}", cause, **{"phase": "call"} | expected)


def below(name: str, cause: str, **expected: Any) -> Case:
    return in_pytest(f"descendants.py::{name}", cause, **expected)


def stuck(name: str, **expected: Any) -> Case:
    defaults = {"outcome": "timed_out", "options": SHORT_LIMIT, "phase": "call"}
    return in_pytest(f"hangs.py::{name}", "hang", **defaults | expected)


def in_gtest(victim: str, cause: str, binary: str = "gtest_deaths", **expected: Any) -> Case:
    command = [f"bin/{binary}", f"--gtest_filter=First.*:{victim}:Last.*"]
    return Case(command, cause, victim, neighbours=["First.Passes", "Last.Passes"], **expected)


def plain(function: str, cause: str, **expected: Any) -> Case:
    return Case(["bin/die", function], cause, **{"frames": [function]} | expected)


def run_case(request: pytest.FixtureRequest, case: Case, *options: str) -> Run:
    rankwatch: Driver = request.getfixturevalue("rankwatch")
    for fixture in case.needs:
        request.getfixturevalue(fixture)
    rankwatch.write(case.files)
    started = rankwatch.start("run", *options, *case.options, "--", *case.command)
    return _see_through(rankwatch, started, case)


def reproduce(rankwatch: Driver, run: Run, case: Case) -> Run:
    """Runs the finding's `reproduce` line in a shell."""
    (rankwatch.directory / "victim.pid").unlink(missing_ok=True)
    line = run.finding["reproduce"].replace("rankwatch run", "rankwatch run --out again", 1)
    started = rankwatch.start_bare("sh", "-c", line, folder=rankwatch.directory / "again")
    return _see_through(rankwatch, started, case)


def _see_through(rankwatch: Driver, started: Started, case: Case) -> Run:
    if case.outside_signal:
        pid_file = rankwatch.directory / "victim.pid"
        started.wait_until(pid_file.exists, "the victim was ready")
        os.kill(int(pid_file.read_text()), case.outside_signal)
    run = started.finish()
    rankwatch.assert_no_process_left()
    return run


def victim_of(run: Run, case: Case) -> str:
    return case.victim or next(iter(run.outcomes))


def check(run: Run, case: Case) -> None:
    victim = victim_of(run, case)
    _check_finding(run.finding, case, victim)
    assert run.outcomes == dict.fromkeys(case.neighbours, "passed") | {victim: case.outcome}
    assert run.report["complete"] is True
    assert run.status == run.report["exit_status"] == case.status
    assert run.finding["test"] in run.output

    # An error that belongs to no test gets a JUnit case of its own.
    passed = len(case.neighbours) + (case.outcome == "passed")
    junit = sorted(junit_outcome(each) for each in run.junit)
    assert junit == ["failed"] * case.status + ["passed"] * passed


def _check_finding(finding: Json, case: Case, victim: str) -> None:
    expected = {
        "cause": case.cause,
        "severity": case.severity,
        "test": victim if case.test is None else case.test,
        "outer_tests": list(case.outer_tests),
        "phase": case.phase,
        "rank": case.rank,
        "signal": case.signal,
    }
    expected = {key: value for key, value in expected.items() if value is not None}
    assert {key: finding[key] for key in expected} == expected

    for function in case.frames:
        assert has_frame(finding["native_stack"], function)
    if case.python_frame:
        assert has_frame(finding["python_stack"], case.python_frame)
    if case.sender_frame:
        assert has_frame(finding["sender"]["python_stack"], case.sender_frame)
    for words in case.says:
        assert words in words_of(finding)
    assert {each["rank"] for each in finding["consequences"]} >= set(case.consequence_ranks)


NULL = ["WriteThroughNull"]
FULL_SHM = "mount -t tmpfs -o size=64k tmpfs /dev/shm && exec bin/die FillSharedMemory /dev/shm/kv"
LAST_WORDS = ["printed during setup", "printed during the call", "logged with 3 blocks free"]

_FAULTS = {
    "null_write": itself(
        "test_null_write",
        "segfault",
        signal="SIGSEGV",
        rank=0,
        frames=NULL,
        python_frame="test_null_write",
        says=["null"],
    ),
    "fault_in_python_thread": itself(
        "test_fault_in_python_thread", "segfault", frames=NULL, python_frame="decode_step"
    ),
    "null_call": plain("CallNullPointer", "segfault", frames=["CallNullPointer", "main"]),
    "inlined_frames": plain(
        "FaultInInlinedCode", "segfault", frames=["StoreToken", "AppendToken", "FaultInInlinedCode"]
    ),
    "fault_in_method": plain("FaultInMethod", "segfault", frames=["engine::BlockTable::Lookup"]),
    "fault_in_libc": plain("FaultInLibc", "segfault"),
    "fault_in_vdso": plain("FaultInVdso", "segfault", frames=["FaultInVdso", "main"]),
    "fault_in_native_thread": plain("FaultInThread", "segfault", frames=NULL),
    "read_only_page": plain("WriteToReadOnlyPage", "segfault"),
    "poisoned_pointer": plain("ReadPoisonedPointer", "segfault"),
    "stack_overflow": itself(
        "test_stack_overflow",
        "stack_overflow",
        signal="SIGSEGV",
        frames=["Recurse"],
        python_frame="test_stack_overflow",
    ),
    "thread_stack_overflow": itself(
        "test_thread_stack_overflow", "stack_overflow", frames=["Recurse"]
    ),
    "short_file": itself(
        "test_short_file",
        "bus_error",
        signal="SIGBUS",
        frames=["WritePastEndOfFile"],
        says=["weights.bin"],
    ),
    "full_shared_memory": Case(
        ["unshare", "--map-root-user", "--mount", "sh", "-c", FULL_SHM],
        "bus_error",
        needs=["mount_namespace"],
        frames=["FillSharedMemory"],
        says=["/dev/shm", "full"],
    ),
    "illegal_instruction": itself(
        "test_illegal_instruction",
        "illegal_instruction",
        signal="SIGILL",
        frames=["RunIllegalInstruction"],
    ),
    "trap": plain("Trap", "illegal_instruction"),
    "division_by_zero": plain("DivideByZero", "arithmetic_error", signal="SIGFPE", needs=["x86"]),
}

_HANDLERS = {
    "handler_reraises": plain("FaultThenReraise", "segfault", frames=NULL),
    "handler_exits": itself("test_handler_exits", "segfault", signal="SIGSEGV", frames=NULL),
    "handler_exits_zero": plain("FaultThenExitZero", "segfault", frames=NULL),
    "handler_aborts": plain("FaultThenAbort", "segfault", signal="SIGSEGV", frames=NULL),
    "handler_kills_itself": plain("FaultThenKillSelf", "segfault", frames=NULL),
    "handler_hangs": plain("FaultThenHang", "segfault", frames=NULL, options=SHORT_LIMIT),
    "handler_hides_overflow": plain("OverflowThenExit", "stack_overflow", frames=["Recurse"]),
    "abort_after_recovery": itself("test_abort_after_recovery", "abort", frames=["CallAbort"]),
}

_ABORTS_AND_EXITS = {
    "abort": plain("CallAbort", "abort", signal="SIGABRT"),
    "failed_assert": itself(
        "test_failed_assert", "abort", frames=["FailAssertion"], says=["free_blocks > 0"]
    ),
    "double_free": plain("FreeTwice", "abort", says=["double free"]),
    "uncaught_exception": plain("ThrowUncaught", "uncaught_exception", says=["no sequence 41"]),
    "uncaught_exception_in_thread": itself(
        "test_uncaught_exception",
        "uncaught_exception",
        frames=["ThrowUncaught"],
        says=["std::out_of_range", "no sequence 41"],
    ),
    "terminate_without_exception": plain("DropJoinableThread", "uncaught_exception"),
    "library_exits": itself(
        "test_library_exits", "early_exit", frames=["GiveUp"], says=["no usable transport"]
    ),
    "exit_0": itself("test_exit[0]", "early_exit", python_frame="test_exit"),
    "exit_11": itself("test_exit[11]", "early_exit", signal="", says=["11"]),
    "exit_139": itself("test_exit[139]", "early_exit", signal="", says=["139"]),
    "mpi_abort": itself("test_mpi_abort", "mpi_abort", python_frame="test_mpi_abort"),
    "missing_symbol": itself(
        "test_missing_symbol",
        "loader_error",
        frames=["CallMissingSymbol"],
        says=["AddedInNextRelease"],
    ),
    "missing_library": Case(["bin/lacks_library"], "loader_error", says=["libstub.so"]),
}

_SIGNALS = {
    "sigkill_from_own_thread": itself(
        "test_watchdog_kills_own_process", "killed", signal="SIGKILL", sender_frame="bark"
    ),
    "sigkill_from_sibling": below(
        "test_sibling_sends_sigkill",
        "killed",
        signal="SIGKILL",
        python_frame="idle",
        sender_frame="evict",
    ),
    "sigterm_from_child_to_group": below(
        "test_child_signals_the_whole_group",
        "killed",
        python_frame="test_child_signals_the_whole_group",
        sender_frame="tidy_up",
    ),
    "sigsegv_from_sibling": below(
        "test_sibling_sends_sigsegv", "killed", signal="SIGSEGV", says=["kill -SEGV"]
    ),
    "sigkill_from_outside": itself(
        "test_awaits_outsider",
        "killed",
        outside_signal=SIGKILL,
        signal="SIGKILL",
        python_frame="test_awaits_outsider",
        says=["outside", "OOM"],
    ),
    "sigterm_from_outside": itself(
        "test_awaits_outsider", "killed", outside_signal=SIGTERM, signal="SIGTERM"
    ),
    "own_sigint": itself(
        "test_library_interrupts_itself",
        "killed",
        signal="SIGINT",
        python_frame="start_math_threads",
        sender_frame="start_math_threads",
    ),
    "handled_sighup": below(
        "test_launcher_is_hung_up",
        "killed",
        signal="SIGHUP",
        sender_frame="end_login_session",
        says=["told to stop"],
    ),
    "parent_death_signal": below(
        "test_forking_thread_ends", "parent_death_signal", python_frame="follow_parent"
    ),
    "oom_in_child_cgroup": below(
        "test_child_outgrows_cgroup",
        "host_oom",
        needs=["small_cgroup"],
        signal="SIGKILL",
        says=["oom_kill"],
    ),
    "sigpipe": itself(
        "test_closed_pipe", "broken_pipe", signal="SIGPIPE", python_frame="test_closed_pipe"
    ),
    "file_size_limit": itself(
        "test_file_too_large",
        "resource_limit",
        signal="SIGXFSZ",
        python_frame="test_file_too_large",
    ),
    "soft_cpu_limit": plain("SpinPastSoftCpuLimit", "resource_limit", signal="SIGXCPU"),
    "hard_cpu_limit": plain("SpinPastHardCpuLimit", "resource_limit", signal="SIGKILL"),
}

_PHASES = {
    "collection": Case(
        [*PYTEST, FIRST, "fatal_import.py", "outcomes.py::test_passes"],
        "segfault",
        "fatal_import.py",
        neighbours=[FIRST, "outcomes.py::test_passes"],
        phase="collection",
        frames=NULL,
    ),
    "collection_under_xdist": Case(
        [*PYTEST, "-n", "2", FIRST, "fatal_import.py", "outcomes.py::test_passes"],
        "segfault",
        "fatal_import.py",
        neighbours=[FIRST, "outcomes.py::test_passes"],
        phase="collection",
    ),
    "setup": itself("test_setup", "segfault", phase="setup", python_frame="dies_in_setup"),
    "teardown": itself(
        "test_teardown", "segfault", phase="teardown", python_frame="dies_in_teardown"
    ),
    "after_session": itself(
        "test_after_session",
        "segfault",
        outcome="passed",
        test="",
        phase="after_session",
        frames=NULL,
    ),
    "last_words": itself("test_last_words", "segfault", says=LAST_WORDS),
}

_DESCENDANTS = {
    "child": below("test_child_faults", "segfault", frames=NULL, python_frame="run_layer"),
    "grandchild": below(
        "test_grandchild_aborts", "abort", frames=["FailAssertion"], says=["free_blocks > 0"]
    ),
    "child_of_passing_test": below(
        "test_crash_goes_unnoticed", "segfault", outcome="passed", severity="warning", frames=NULL
    ),
    "test_hangs_on_dead_child": below(
        "test_waits_for_dead_child",
        "segfault",
        options=SHORT_LIMIT,
        python_frame="run_layer",
        consequence_ranks=[0],
    ),
    "test_exits_on_dead_child": below(
        "test_exits_because_child_died", "segfault", python_frame="run_layer", consequence_ranks=[0]
    ),
    "rank_given_at_exec": below("test_rank_given_at_exec", "segfault", rank=5),
    "rank_set_after_fork": below("test_rank_set_after_fork", "segfault", rank=2),
    "rank_spawned_by_mpi": Case(
        [*PYTEST, "spawned_rank.py"],
        "segfault",
        "spawned_rank.py::test_request",
        options=SHORT_LIMIT,
        frames=NULL,
    ),
    "inner_pytest": below(
        "test_inner_pytest_faults",
        "segfault",
        test="in_process.py::test_null_write",
        outer_tests=["descendants.py::test_inner_pytest_faults"],
        phase="call",
        frames=NULL,
        python_frame="test_null_write",
    ),
    "inner_pytest_exits_zero": below(
        "test_inner_pytest_exits_zero",
        "early_exit",
        test="in_process.py::test_exit[0]",
        outer_tests=["descendants.py::test_inner_pytest_exits_zero"],
    ),
    "last_words_of_inner_pytest": below(
        "test_inner_pytest_has_last_words",
        "segfault",
        test="in_process.py::test_last_words",
        outer_tests=["descendants.py::test_inner_pytest_has_last_words"],
        says=LAST_WORDS,
    ),
    "child_of_inner_pytest": below(
        "test_child_of_inner_pytest",
        "segfault",
        test="descendants.py::test_child_faults",
        outer_tests=["descendants.py::test_child_of_inner_pytest"],
        python_frame="run_layer",
    ),
    "two_pytests_deep": below(
        "test_two_pytests_deep",
        "segfault",
        test="in_process.py::test_null_write",
        outer_tests=[
            "descendants.py::test_two_pytests_deep",
            "descendants.py::test_inner_pytest_faults",
        ],
    ),
    "xdist_worker": itself(
        "test_null_write",
        "segfault",
        flags=["-n", "2"],
        frames=NULL,
        python_frame="test_null_write",
    ),
}

_GOOGLETEST = {
    "gtest_fault": in_gtest(
        "Dies.OfFault", "segfault", frames=["EvictBlock"], says=["evicting block 12"]
    ),
    "gtest_abort": in_gtest("Dies.OfAbort", "abort"),
    "gtest_exit": in_gtest("Dies.OfExit", "early_exit"),
    "gtest_child": in_gtest("Dies.InChild", "segfault", frames=["EvictBlock"]),
    "gtest_hang": in_gtest(
        "Dies.OfHang", "hang", outcome="timed_out", options=SHORT_LIMIT, frames=["AwaitReply"]
    ),
    "gtest_parameter": Case(
        ["bin/gtest_deaths", "--gtest_brief=1", "--gtest_filter=Beams/*"],
        "segfault",
        "Beams/Width.Fits/1",
        neighbours=["Beams/Width.Fits/0", "Beams/Width.Fits/2"],
    ),
}

_HANGS = {
    "spin": stuck("test_spins", python_frame="poll_flag"),
    "wait_for_child": stuck("test_waits_for_child", python_frame="fetch_weights"),
    "thread_join": stuck("test_joins_thread", python_frame="fetch_weights"),
    "mutex": plain(
        "WaitForMutex", "hang", outcome="timed_out", options=SHORT_LIMIT, frames=["KeepMutex"]
    ),
    "full_pipe": stuck("test_never_reads_pipe", says=["full pipe"]),
    "stopped_child": stuck("test_child_is_stopped", says=["SIGSTOP"]),
    "hang_in_teardown": stuck("test_teardown", phase="teardown", python_frame="fetch_weights"),
    "faulthandler_timeout": stuck(
        "test_limit_of_faulthandler", options=[], python_frame="fetch_weights", says=["Timeout ("]
    ),
    "pytest_timeout_thread": stuck(
        "test_own_limit_by_thread", options=[], python_frame="fetch_weights"
    ),
    "pytest_timeout_signal": stuck(
        "test_own_limit_by_signal", options=[], python_frame="fetch_weights"
    ),
}

_LEAK = {"outcome": "passed", "severity": "warning"}
_LEAKS = {
    "leak_after_setsid": below(
        "test_leaks_session_leader", "leaked_process", says=["sleep"], **_LEAK
    ),
    "leak_ignores_sigterm": below("test_leaks_process_deaf_to_sigterm", "leaked_process", **_LEAK),
    "leak_holds_pipe": plain("LeaveDaemon", "leaked_process", frames=[], says=["die"], **_LEAK),
}

DEATHS = (
    _FAULTS
    | _HANDLERS
    | _ABORTS_AND_EXITS
    | _SIGNALS
    | _PHASES
    | _DESCENDANTS
    | _GOOGLETEST
    | _HANGS
    | _LEAKS
)
