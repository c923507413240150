"""Every way to die gets its true cause, its place and its evidence."""

import os

import pytest
from cases import DEATHS, FIRST, LAST, check, reproduce, run_case
from driver import PYTEST, Driver, Run, has_frame, junit_outcome

GIB = 1 << 30


@pytest.mark.parametrize("name", DEATHS)
def test_death(request: pytest.FixtureRequest, rankwatch: Driver, name: str) -> None:
    run = run_case(request, DEATHS[name])
    check(run, DEATHS[name])
    again = reproduce(rankwatch, run, DEATHS[name]).finding
    keys = ["cause", "test", "severity"]
    # What strikes from elsewhere finds its victim at no fixed place.
    if again["cause"] not in (
        "hang",
        "killed",
        "parent_death_signal",
        "resource_limit",
        "host_oom",
    ):
        keys.append("signature")
    assert [again[key] for key in keys] == [run.finding[key] for key in keys]


def test_death_in_conftest_blames_no_test(rankwatch: Driver) -> None:
    rankwatch.write({"conftest.py": "import fatal_import\n"})
    run = rankwatch.run("--", *PYTEST, "neighbours.py")
    finding = run.finding
    assert (finding["cause"], finding["test"], finding["phase"]) == ("segfault", "", "startup")
    assert has_frame(finding["native_stack"], "WriteThroughNull")
    assert "failed" in [junit_outcome(case) for case in run.junit]
    assert run.status == 1


def test_hang_in_collection_meets_startup_timeout(rankwatch: Driver) -> None:
    suite = f"""
        entries:
          - name: slow
            command: {" ".join(PYTEST)} stalls.py neighbours.py
            startup_timeout: 10s
    """
    rankwatch.write({"suite.yaml": suite, "stalls.py": "import hangs\nhangs.fetch_weights()\n"})
    run = rankwatch.run("suite.yaml")
    assert (run.finding["cause"], run.finding["phase"]) == ("hang", "collection")
    assert has_frame(run.finding["python_stack"], "fetch_weights")
    assert run.outcomes == {"stalls.py": "timed_out", FIRST: "passed", LAST: "passed"}


def test_stacks_are_innermost_first_with_file_and_line(rankwatch: Driver) -> None:
    finding = rankwatch.run("--", *PYTEST, "descendants.py::test_child_faults").finding
    native, python = finding["native_stack"][0], finding["python_stack"][0]
    assert (native["function"], native["module"]) == ("WriteThroughNull", "libdeaths.so")
    assert (python["function"], native["file"][-9:]) == ("run_layer", "faults.cc")
    source = (rankwatch.directory / python["file"]).read_text().splitlines()
    assert source[python["line"] - 1].strip() == "deaths.WriteThroughNull()"
    assert native["line"] > 0


def test_sender_outside_the_tree_is_named(request: pytest.FixtureRequest) -> None:
    run = run_case(request, DEATHS["sigterm_from_outside"])
    assert run.finding["sender"]["pid"] == os.getpid()


def test_deaths_in_two_tests_are_two_findings(rankwatch: Driver) -> None:
    tests = ["in_process.py::test_null_write", "in_process.py::test_failed_assert"]
    run = rankwatch.run("--", *PYTEST, *tests)
    blamed = [(finding["test"], finding["cause"]) for finding in run.findings]
    assert blamed == [(tests[0], "segfault"), (tests[1], "abort")]


def test_unrelated_deaths_in_one_test_are_two_findings(rankwatch: Driver) -> None:
    run = rankwatch.run("--", *PYTEST, "descendants.py::test_two_children_die")
    assert run.causes == ["segfault", "illegal_instruction"]
    assert list(run.outcomes.values()) == ["crashed"]


def crash_after(rankwatch: Driver, line: str, *options: str) -> Run:
    script = 'printf "%s\\n" "$(cat log.txt)"; exec bin/die WriteThroughNull'
    rankwatch.write({"log.txt": line})
    return rankwatch.run(*options, "--", "sh", "-c", script)


KV_LINES = {
    "tensorrt_llm": (
        "[TensorRT-LLM][INFO] [MemUsageChange] Allocated 12.25 GiB for max tokens in paged KV "
        "cache (401408).",
        {"bytes": 12.25 * GIB, "tokens": 401408},
    ),
    "tensorrt_llm_blocks": (
        "[TensorRT-LLM][INFO] Number of blocks in KV cache primary pool: 977",
        {"blocks": 977},
    ),
    "tensorrt_llm_quota": (
        "[03/02/2026-11:40:51] [TRT-LLM] [I] [_torch] KV cache manager v2 device quota set to "
        "3.0078125GiB",
        {"bytes": 3.0078125 * GIB},
    ),
    "vllm_memory": (
        "(EngineCore_DP0 pid=812) INFO 03-02 11:40:51 Available KV cache memory: 40.50 GiB",
        {"bytes": 40.5 * GIB},
    ),
    "vllm_tokens": (
        "(EngineCore_DP0 pid=812) INFO 03-02 11:40:51 GPU KV cache size: 1,327,104 tokens",
        {"tokens": 1327104},
    ),
    "sglang": (
        "[2026-03-02 11:40:51 TP1] KV Cache is allocated. #tokens: 8192, K size: 0.50 GB, "
        "V size: 0.25 GB",
        {"bytes": 0.75 * GIB, "tokens": 8192},
    ),
    "sglang_with_dtype": (
        "[2026-03-02 11:40:51] KV Cache is allocated. dtype: torch.bfloat16, #tokens: 4096, "
        "K size: 2.00 GB, V size: 2.00 GB",
        {"bytes": 4 * GIB, "tokens": 4096},
    ),
}


@pytest.mark.parametrize("name", KV_LINES)
def test_kv_line_is_evidence_not_cause(rankwatch: Driver, name: str) -> None:
    line, expected = KV_LINES[name]
    finding = crash_after(rankwatch, line).finding
    [allocation] = finding["kv_allocations"]
    assert {key: int(allocation[key]) for key in expected} == expected
    assert (allocation["source"], finding["cause"]) == ("log", "segfault")


def test_kv_lines_that_pytest_captured_come_oldest_first(rankwatch: Driver) -> None:
    source = """
import pytest
from native import deaths

@pytest.fixture
def profiled():
    print("Available KV cache memory: 1.00 GiB")

def test_engine(profiled):
    print("Available KV cache memory: 8.00 GiB")
    deaths.WriteThroughNull()
"""
    rankwatch.write({"engine.py": source})
    allocations = rankwatch.run("--", *PYTEST, "engine.py").finding["kv_allocations"]
    assert [int(allocation["bytes"]) for allocation in allocations] == [GIB, 8 * GIB]


def test_user_patterns_add_to_the_built_in_ones(rankwatch: Driver) -> None:
    patterns = r"""
        patterns:
          - name: house-engine
            regex: 'arena of (?P<size>[0-9.]+) (?P<unit>MiB) for (?P<tokens>\d+) tokens'
    """
    rankwatch.write({"patterns.yaml": patterns})
    lines = "arena of 96 MiB for 512 tokens\nAvailable KV cache memory: 1.00 GiB"
    finding = crash_after(rankwatch, lines, "--log-patterns", "patterns.yaml").finding
    sizes = [(int(each["bytes"]), int(each["tokens"])) for each in finding["kv_allocations"]]
    assert sizes == [(96 << 20, 512), (GIB, 0)]


def test_probe_that_crashed_at_start_up_explains_no_death_at_exit(rankwatch: Driver) -> None:
    conftest = """import atexit, os, subprocess
subprocess.run(["bin/die", "WriteThroughNull"])
atexit.register(os.abort)"""
    rankwatch.write({"conftest.py": conftest})
    run = rankwatch.run("--", *PYTEST, "neighbours.py")
    found = [(each["cause"], each["severity"]) for each in run.findings]
    assert found == [("segfault", "warning"), ("abort", "error")]
