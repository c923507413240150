"""Shards that are balanced by earlier runs, and merged into one."""

import json
import shutil
from pathlib import Path

import pytest
from driver import BINARY, PYTEST, Driver, Run
from launchers import NO_PLUGINS

TESTS = """
import ctypes, os, time, pytest

@pytest.fixture(scope="class")
def server():
    time.sleep(0.4)

class TestA:
    @pytest.mark.parametrize("number", range(3))
    def test_it(self, server, number): pass

class TestB(TestA): pass

def test_crashes():
    if "CRASH" in os.environ:
        ctypes.string_at(0)
"""
COMMAND = ("--", *PYTEST, "shared.py")


@pytest.fixture(autouse=True)
def tests(rankwatch: Driver) -> None:
    rankwatch.environment |= NO_PLUGINS
    rankwatch.write({"shared.py": TESTS})


def shards(rankwatch: Driver, *options: str | Path, count: int = 2) -> list[Run]:
    return [rankwatch.run("--shard", f"{n + 1}/{count}", *options) for n in range(count)]


def merge(rankwatch: Driver, *runs: Run | str) -> Run:
    return rankwatch.start("merge", *(getattr(run, "folder", run) for run in runs)).finish()


def classes(tests: list[str]) -> set[str]:
    return {test.split("::")[1] for test in tests if "::Test" in test}


def test_tests_of_a_costly_fixture_stay_together(rankwatch: Driver) -> None:
    whole = rankwatch.run(*COMMAND)
    rankwatch.write({"shared.py": TESTS.replace("range(3)", "range(4)")})
    first, second = shards(rankwatch, "--durations", whole.folder, *COMMAND)
    assert sorted(len(classes(run.outcomes)) for run in (first, second)) == [1, 1]
    assert len(first.outcomes) + len(second.outcomes) == len(first.outcomes | second.outcomes) == 9

    durations = ("--durations", first.folder, "--durations", second.folder)
    tests = rankwatch.run("--jobs", "2", *durations, *COMMAND).report["tests"]
    by_launch = [[test["id"] for test in tests if test["launch"] == launch] for launch in (1, 2)]
    assert [len(classes(ids)) for ids in by_launch] == [1, 1]


def test_merged_run_serves_every_command(rankwatch: Driver, page) -> None:
    green = rankwatch.run(*COMMAND)
    rankwatch.environment["CRASH"] = "1"
    parts = shards(rankwatch, "--label", "commit=c1", *COMMAND)
    merged = merge(rankwatch, *parts)
    for part in parts:
        shutil.rmtree(part.folder)
    assert merged.outcomes == green.outcomes | {"shared.py::test_crashes": "crashed"}
    assert (merged.status, len(merged.junit), merged.report["labels"]) == (1, 7, {"commit": "c1"})
    page.open(merged.file("report.html"))
    assert "test_crashes" in page.text(".card .subject")
    assert len(page.texts(".row code")) == 7

    before = merged.file("report.json").read_text()
    assert rankwatch("report", merged.folder).status == 0
    assert merged.file("report.json").read_text() == before
    assert "segfault" in rankwatch("show", merged.folder, "test_crashes").stdout
    assert rankwatch("compare", green.folder, merged.folder).status == 1
    assert "BROKEN" in rankwatch("history", merged.folder, green.folder).stdout
    assert rankwatch("waivers", merged.folder).status == 0
    assert list(rankwatch.run("--rerun-failed", merged.folder).outcomes.values()) == ["crashed"]
    assert merge(rankwatch, merged).outcomes == merged.outcomes


def test_a_gate_cannot_pass_on_half_a_suite(rankwatch: Driver) -> None:
    whole = rankwatch.run(*COMMAND)
    first, second = shards(rankwatch, *COMMAND)
    other = rankwatch.run("--shard", "2/2", "--durations", whole.folder, *COMMAND)
    filtered = rankwatch.run("--shard", "2/2", "--filter", "no-such-test", *COMMAND)
    assert merge(rankwatch, second, first, first).status == 0
    for runs, words in [
        ([first], "shard 2/2 is missing"),
        ([first, "no-such-run"], "no-such-run is missing"),
        ([first, other], "divided the tests otherwise"),
        ([first, filtered], "divided the tests otherwise"),
    ]:
        half = merge(rankwatch, *runs)
        assert (half.status, half.report["complete"]) == (3, False)
        assert words in half.stdout and words in half.file("junit.xml").read_text()
        assert rankwatch("compare", whole.folder, half.folder).status == 3
    assert rankwatch.bare(BINARY, "merge", "no-such-run").status == 2


def test_a_folder_of_shards_counts_once(rankwatch: Driver) -> None:
    for shard in (1, 2):
        rankwatch(
            "run",
            "--shard",
            f"{shard}/2",
            "--label",
            f"gpu={shard}",
            "--out",
            f"all/{shard}",
            *COMMAND,
        )
    assert "differ in the label gpu" in rankwatch("merge", "--out", "all/merged", "all").stdout
    history = json.loads(rankwatch("history", "--json", "all").stdout)
    assert [run["run"] for run in history["runs"]] == ["all/merged"]


def test_more_shards_than_tests(rankwatch: Driver) -> None:
    for command in (("--", "true"), ("--", *PYTEST, "shared.py::test_crashes")):
        merged = merge(rankwatch, *shards(rankwatch, *command))
        assert (merged.status, list(merged.outcomes.values())) == (0, ["passed"])


def test_shards_of_googletest(rankwatch: Driver) -> None:
    whole = rankwatch.run("--", "bin/gtest_shapes")
    parts = shards(rankwatch, "--durations", whole.folder, "--", "bin/gtest_shapes", count=3)
    merged = merge(rankwatch, *parts)
    assert (merged.outcomes, merged.status) == (whole.outcomes, whole.status)
    assert sum(len(part.outcomes) for part in parts) == len(whole.outcomes)


def test_each_machine_keeps_its_result(rankwatch: Driver) -> None:
    entry = {"name": "e", "command": [*PYTEST, "shared.py::test_crashes"]}
    rankwatch.write({"suite.yaml": json.dumps({"entries": [entry]})})
    h100 = rankwatch.run("--label", "gpu=H100", "--label", "commit=c1", "suite.yaml")
    rankwatch.environment["CRASH"] = "1"
    b200 = rankwatch.run("--label", "gpu=B200", "--label", "commit=c1", "suite.yaml")
    tests = merge(rankwatch, h100, b200).report["tests"]
    assert [(test["entry"], test["outcome"]) for test in tests] == [
        ("e [gpu=H100]", "passed"),
        ("e [gpu=B200]", "crashed"),
    ]
