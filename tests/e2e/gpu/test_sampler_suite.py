"""The built-in Sampler suite passes as it is, and fails with a bug planted in it."""

import os
from collections import Counter

from driver import BINARY, PROGRAMS

WORKER = BINARY.with_name("rankwatch-worker")
VARIANTS = PROGRAMS.with_name("sampler_mutants")
ONE_SEARCH = "SamplerBeams.ReadsEachBeamsHistoryThroughTheIndirectionTable/Host"
# ThreadSanitizer from before 2024 cannot live with the widest address randomisation.
FIXED_ADDRESSES = ("setarch", os.uname().machine, "--addr-no-randomize")


def failures_of(rankwatch, variant):
    run = rankwatch.run("--", VARIANTS / variant, "--gtest_filter=-*Cuda:*Large*")
    assert run.status == 1
    assert run.findings == []
    assert set(run.outcomes.values()) == {"passed", "failed"}
    return {test for test, outcome in run.outcomes.items() if outcome == "failed"}


def test_host_cases_pass_and_cuda_cases_are_skipped_with_a_reason(rankwatch):
    rankwatch.environment["CUDA_VISIBLE_DEVICES"] = ""
    run = rankwatch.run("--", WORKER, "--gtest_filter=Sampler*")
    assert run.status == 0
    cuda = [test for test in run.report["tests"] if test["id"].endswith("/Cuda")]
    assert len(cuda) > 20
    for test in cuda:
        assert test["outcome"] == "skipped"
        assert any(words in test["message"] for words in ("driver", "no GPU", "without CUDA"))
        assert run.outcomes[test["id"].replace("/Cuda", "/Host")] == "passed"


def test_a_bug_in_top_p_fails_the_suite(rankwatch):
    failed = failures_of(rankwatch, "wrong_top_p")
    assert failed >= {
        "Sampler.TopPKeepsTheSmallestSetThatReachesIt/Host",
        "Sampler.MatchesTheReferenceAroundTheSizesOfWarpsAndBlocks/Host",
        "SamplerDistribution.TopP/Host",
    }
    assert not any(word in test for test in failed for word in ("Beams", "MinP", "Greedy"))


def test_a_bug_in_cache_indirection_fails_the_suite(rankwatch):
    failed = failures_of(rankwatch, "wrong_indirection")
    assert ONE_SEARCH in failed
    assert all(test.startswith("SamplerBeams.") for test in failed)


def test_the_kernels_have_no_race_on_real_threads(rankwatch):
    cases = f"--gtest_filter={ONE_SEARCH}:*SizesOfWarps*/Host:*EveryBeamHasEnded/Host"
    run = rankwatch.bare(*FIXED_ADDRESSES, VARIANTS / "threaded", cases)
    assert run.status == 0
    assert "[  PASSED  ] 3 tests." in run.stdout


def test_a_missing_barrier_is_a_race(rankwatch):
    rankwatch.environment["TSAN_OPTIONS"] = "halt_on_error=1"
    variant = VARIANTS / "threaded_without_barrier"
    run = rankwatch.bare(*FIXED_ADDRESSES, variant, f"--gtest_filter={ONE_SEARCH}")
    assert run.status != 0
    assert "ThreadSanitizer: data race" in run.stderr


def trace_at(rankwatch, point):
    fault = ("--fault=kill", f"--fault-at={point}")
    return rankwatch.run("--", WORKER, f"--gtest_filter={ONE_SEARCH}", *fault).finding["kv_trace"]


def test_the_recorded_blocks_and_pool_balance(rankwatch):
    pool_bytes = 1025 * 4 * 128  # With the null block, of 4 tokens each.
    assert int(trace_at(rankwatch, "kv-allocated")["live_bytes"]) == pool_bytes

    trace = trace_at(rankwatch, "test-end")
    assert (int(trace["live_bytes"]), int(trace["peak_bytes"])) == (0, pool_bytes)
    blocks = Counter()
    for event in trace["events"]:
        blocks[event["kind"]] += int(event["blocks"])
    # Four beams, each of which has written up to position 17.
    assert blocks["block_allocation"] == blocks["block_free"] == 4 * 5
