"""Python exceptions below a test: which is a cause, which is only a fact, and whose it is."""

import pytest
from driver import PYTEST, PYTHON, Driver, Json, Run, has_frame

STALL = ("--stall-timeout", "1.5s")


def by_name(items: list[Json], key: str) -> dict[str, Json]:
    named = {item[key].split("::")[-1]: item for item in items}
    assert len(named) == len(items)
    return named


def assert_each_is_the_first_exception(run: Run, outcome: str) -> dict[str, Json]:
    findings = by_name(run.findings, "test")
    assert set(run.outcomes.values()) == {outcome}
    assert findings.keys() == by_name(run.report["tests"], "id").keys()
    for name, finding in findings.items():
        assert (name, finding["cause"], finding["severity"]) == (name, "python_exception", "error")
        assert "raised ValueError: size mismatch for lm_head.weight" in finding["summary"], name
        assert finding["python_stack"][0]["function"] == "load_weights", name
        assert "/health" not in finding["last_output"]
    return findings


def test_the_first_exception_is_why_a_test_fails(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *PYTEST, "raising.py", "-k", "fails")
    findings = assert_each_is_the_first_exception(run, "failed")
    for style in ("exits_0", "waits", "goes_on"):
        finding = findings[f"test_fails[{style}]"]
        assert (finding["rank"], finding["process_name"]) == (1, "Worker_TP1")
        assert finding["kv_allocations"][0]["bytes"] == str(2 << 30)
        assert "that led to RuntimeError: the worker could not start" in finding["evidence"]
    assert findings["test_fails[sglang]"]["rank"] == 1
    unranked = findings["test_fails_after_an_expected_one"]
    assert unranked["unranked"] and "rank" not in unranked["summary"]
    assert "size mismatch" in run.stdout


def test_the_first_exception_is_why_a_test_hangs(rankwatch: Driver) -> None:
    run = rankwatch.run(*STALL, "--", *PYTEST, "raising.py", "-k", "hangs")
    assert_each_is_the_first_exception(run, "timed_out")


def test_an_exception_that_is_expected_or_survived_is_only_a_fact(rankwatch: Driver) -> None:
    run = rankwatch.run(*STALL, "--", *PYTEST, "surviving.py")
    tests, findings = by_name(run.report["tests"], "id"), by_name(run.findings, "test")
    assert {name: finding["cause"] for name, finding in findings.items()} == {
        name: "hang" for name in tests if "hangs" in name
    }
    for name in ("test_expects_one", "test_has_a_helper_that_fails", *findings):
        facts = "\n".join(findings.get(name, tests[name])["evidence"])
        assert "exited with status 1" in facts and "ValueError: size mismatch" in facts, name
    for name in [name for name in tests if "gets_an_error" in name]:
        assert "had logged ValueError: invalid literal" in "\n".join(tests[name]["evidence"])

    [killed] = tests["test_kills_a_stuck_worker"]["stacks"]
    assert has_frame(killed["python_stack"], "exchange_weights")
    assert killed["members"][0]["rank"] == 3
    assert "exchange_weights at " in run.stdout
    assert "after ValueError: size mismatch" in run.file("junit.xml").read_text()


def test_exceptions_have_their_own_signatures_and_gpu_causes(rankwatch: Driver) -> None:
    found = []
    for bug in [
        "size mismatch for layer 7 of /tmp/a",
        "size mismatch for layer 8 of /tmp/b",
        "No available memory for the cache blocks",
        "CUDA out of memory. Tried to allocate 2.00 GiB.",
        "CUDA error: an illegal memory access was encountered",
        "NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)",
    ]:
        rankwatch.environment["BUG"] = bug
        run = rankwatch.run("--", PYTHON, "toy_engine.py", "exits_0")
        assert list(run.outcomes.values()) == ["failed"]
        assert run.finding["kv_allocations"] and bug in run.finding["summary"]
        found.append((run.finding["cause"], run.finding["signature"]))
    causes = ["python_exception"] * 3 + ["gpu_oom", "gpu_fault", "nccl_error"]
    assert [cause for cause, _ in found] == causes
    assert found[0] == found[1] and len(set(found)) == len(found) - 1


def test_a_worker_is_named_and_has_its_own_last_words(rankwatch: Driver) -> None:
    run = rankwatch.run(*STALL, "--", PYTHON, "toy_engine.py", "segfault")
    finding = run.finding
    assert (finding["cause"], finding["rank"]) == ("segfault", 1)
    assert f"(pid {finding['pid']}, Worker_TP1)" in finding["summary"]
    assert finding["last_output"].endswith("about to step\n")


def test_a_title_gives_a_process_its_name_and_rank(rankwatch: Driver) -> None:
    script = f"(exec -a VLLM::Worker_TP5 {PYTHON} -c 'import os; os.abort()'); exit 1"
    finding = rankwatch.run("--", "bash", "-c", script).finding
    assert (finding["process_name"], finding["rank"]) == ("VLLM::Worker_TP5", 5)


def test_a_prefix_of_the_users_own_names_the_rank(rankwatch: Driver) -> None:
    script = """
import traceback
try:
    open("/no/weights")
except OSError:
    print("<gpu 6> " + traceback.format_exc(), flush=True)
    exit(3)
"""
    patterns = r"prefixes: [{name: mine, regex: '<gpu (?P<rank>\d+)> '}]"
    rankwatch.write({"mine.yaml": patterns, "fails.py": script})
    command = ["sh", "-c", f"{PYTHON} fails.py; exit 1"]
    finding = rankwatch.run("--log-patterns", "mine.yaml", "--", *command).finding
    assert (finding["cause"], finding["rank"]) == ("python_exception", 6)


@pytest.mark.parametrize("verb", ["run", "exec"])
def test_a_launcher_ends_the_peers_of_a_rank_that_failed(rankwatch: Driver, verb: str) -> None:
    run = getattr(rankwatch, verb)("--", "mpirun", "-n", "2", *PYTEST, "launched.py")
    [test] = run.report["tests"]
    assert (test["outcome"], test["failed_ranks"], run.status) == ("failed", [1], 1)
    assert (run.finding["cause"], run.finding["rank"]) == ("rank_failed", 1)
    assert "loss differs" in run.finding["evidence"][0]
    assert [one["rank"] for one in run.finding["consequences"] if one["is_rank"]] == [0]


def test_a_failed_start_of_mpi_names_its_call(rankwatch: Driver) -> None:
    rankwatch.write({"starts_mpi.py": "from mpi4py import MPI\n"})
    rankwatch.environment["OMPI_MCA_pml"] = "absent"
    finding = rankwatch.run("--", *PYTEST, "starts_mpi.py").finding
    # Open MPI's daemon may lose its words.
    call = "MPI_Init" if "MPI_INIT" in finding["last_output"].upper() else "one of its calls"
    assert finding["cause"] == "mpi_abort" and f"an error in {call}" in finding["summary"]
