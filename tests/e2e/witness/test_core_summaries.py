"""Core summaries, in a finding and from `rankwatch core`, and the core files that a run keeps."""

import json
import signal
from pathlib import Path

import pytest
from driver import PYTEST, Driver, Json, has_frame

CORES_ALLOWED = ("prlimit", "--core=unlimited")


def assert_summarises_fault_in_thread(rankwatch: Driver, core: Json) -> None:
    assert (core["signal"], core["cause"]) == ("SIGSEGV", "segfault")
    assert int(core["address"], 16) == 0
    assert {register["name"] for register in core["registers"]} & {"rip", "pc"}

    stacks = {thread["tid"]: thread["native_stack"] for thread in core["threads"]}
    assert len(stacks) == 2
    assert has_frame(stacks[core["pid"]], "FaultInThread")
    innermost = stacks[core["tid"]][0]
    assert (innermost["function"], Path(innermost["file"]).name) == (
        "WriteThroughNull",
        "faults.cc",
    )

    build_ids = {Path(module["path"]).name: module["build_id"] for module in core["modules"]}
    notes = rankwatch.bare("readelf", "--notes", "bin/libdeaths.so").stdout
    assert f"Build ID: {build_ids['libdeaths.so']}\n" in notes


def test_finding_has_a_core_summary(rankwatch: Driver) -> None:
    core = rankwatch.run("--", "bin/die", "FaultInThread").finding["core"]
    assert_summarises_fault_in_thread(rankwatch, core)
    assert int(core["memory"]["resident_bytes"]) > 0
    assert core["file"] == ""


@pytest.mark.parametrize("copies", [1, 2])
def test_two_copies_of_nccl_get_a_warning(rankwatch: Driver, copies: int) -> None:
    core = rankwatch.run("--", *PYTEST, f"in_process.py::test_with_nccl[{copies}]").finding["core"]
    assert sum("nccl" in warning.lower() for warning in core["warnings"]) == copies - 1


@pytest.mark.usefixtures("core_files")
def test_core_summarises_a_real_core_file(rankwatch: Driver) -> None:
    assert rankwatch.bare(*CORES_ALLOWED, "bin/die", "FaultInThread").status == -signal.SIGSEGV
    [file] = rankwatch.directory.glob("core*")
    core = json.loads(rankwatch("core", file, "--json").stdout)
    assert_summarises_fault_in_thread(rankwatch, core)

    text = rankwatch("core", file)
    assert text.status == 0
    for words in ("SIGSEGV", "WriteThroughNull", "faults.cc", "FaultInThread"):
        assert words in text.stdout


@pytest.mark.parametrize("file", ["neighbours.py", "bin/die", "absent"])
def test_core_refuses_other_files(rankwatch: Driver, file: str) -> None:
    run = rankwatch("core", file)
    assert run.status == 2
    assert file in run.stderr


@pytest.mark.usefixtures("core_files")
def test_workers_write_no_cores_by_default(rankwatch: Driver) -> None:
    run = rankwatch.run("--", "bin/die", "WriteThroughNull", under=CORES_ALLOWED)
    assert run.causes == ["segfault"]
    assert [*rankwatch.directory.glob("core*"), *run.file("cores").glob("*")] == []


@pytest.mark.usefixtures("core_files")
def test_kept_cores_stay_within_their_budget(rankwatch: Driver) -> None:
    entries = [{"name": name, "command": "bin/die FaultWithBallast"} for name in "abc"]
    rankwatch.write({"suite.yaml": json.dumps({"entries": entries})})
    run = rankwatch.run("--keep-cores", "12M", "suite.yaml")
    assert run.causes == ["segfault"] * 3
    assert sum(file.stat().st_size for file in run.file("cores").iterdir()) <= 12 << 20
    assert list(rankwatch.directory.glob("core*")) == []

    kept = run.file(run.findings[0]["core"]["file"])
    assert kept.parent == run.file("cores")
    assert "FaultWithBallast" in rankwatch("core", kept).stdout
