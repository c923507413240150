"""A damaged journal gives a report of what is intact, says so, and is never green.

tests/unit/run_folder/damaged_run_test.cc tries every byte. These are samples through each command.
"""

import json
import re
import shutil
import struct
import zlib
from pathlib import Path

import pytest
from driver import REPOSITORY, Driver, Run, junit_outcome
from launchers import noting, write_suite

STORED = REPOSITORY / "tests/stored_runs"


def record_starts(journal: bytes) -> list[int]:
    starts = [0]
    while (at := starts[-1] + 12 + struct.unpack_from("<I", journal, starts[-1] + 4)[0]) < len(
        journal
    ):
        starts.append(at)
    return starts


def overwritten(journal: bytes, at: int, new: bytes) -> bytes:
    return journal[:at] + new + journal[at + len(new) :]


# Each takes the journal and the starts of its records. With it, how many of two tests are left.
DAMAGES = {
    "empty": (lambda whole, starts: b"", 0),
    "cut in the first record": (lambda whole, starts: whole[:40], 0),
    "cut before the last record": (lambda whole, starts: whole[: starts[-1]], 2),
    "cut in the last record": (lambda whole, starts: whole[:-1], 2),
    "first record": (lambda whole, starts: overwritten(whole, 40, b"\xff\xfe"), 2),
    "huge size": (lambda whole, starts: overwritten(whole, starts[1] + 4, b"\xff" * 4), 2),
    "zeros": (lambda whole, starts: overwritten(whole, 0, bytes(starts[2] + 1)), 2),
}


def green_run(rankwatch: Driver) -> Run:
    run = rankwatch.run(write_suite(rankwatch, one=noting("one"), two=noting("two")))
    assert run.status == 0
    return run


def damage(run: Run, how: str) -> None:
    journal = run.file("journals/run-0001.journal")
    whole = journal.read_bytes()
    journal.write_bytes(DAMAGES[how][0](whole, record_starts(whole)))


def rebuilt(rankwatch: Driver, folder: Path) -> Run:
    run = rankwatch.start_bare("rankwatch", "report", folder, folder=folder).finish()
    assert run.status == 0
    return run


def says_so(text: str) -> bool:
    return "cut off" in text or "damaged" in text


def started_entries(rankwatch: Driver) -> list[str]:
    return (rankwatch.directory / "order.txt").read_text().split()


@pytest.mark.parametrize("how", DAMAGES)
def test_every_reader_says_so(rankwatch: Driver, how: str) -> None:
    run = green_run(rankwatch)
    whole = shutil.copytree(run.folder, rankwatch.directory / "whole")
    damage(run, how)

    run = rebuilt(rankwatch, run.folder)
    assert list(run.outcomes.values()) == ["passed"] * DAMAGES[how][1]
    assert (run.report["complete"], run.report["exit_status"]) == (False, 3)
    assert "failed" in map(junit_outcome, run.junit)
    assert says_so(run.stdout)
    for name in ("report.json", "junit.xml", "report.html"):
        assert says_so(run.file(name).read_text()), name

    compared = rankwatch("compare", whole, run.folder)
    assert (compared.status, says_so(compared.stdout)) == (3, True)
    for command in (
        ["show", run.folder],
        ["show", run.folder, "one"],
        ["compare", run.folder, whole],
        ["waivers", run.folder],
        ["run", "--dry-run", "--durations", run.folder, "suite.yaml"],
    ):
        assert says_so(rankwatch(*command).output), command

    again = rankwatch.run("--rerun-failed", run.folder, "suite.yaml")
    assert (again.outcomes, says_so(again.stderr)) == ({"one": "passed", "two": "passed"}, True)


def test_resume_makes_up_for_a_cut(rankwatch: Driver) -> None:
    run = green_run(rankwatch)
    journal = run.file("journals/run-0001.journal")
    journal.write_bytes(journal.read_bytes()[: record_starts(journal.read_bytes())[1] + 5])
    resumed = rankwatch("run", "--resume", run.folder)
    assert (resumed.status, says_so(resumed.stderr)) == (0, True)
    assert started_entries(rankwatch) == ["one", "two"] * 2

    journal.unlink()
    assert "run-0001.journal is missing" in rebuilt(rankwatch, run.folder).stdout


def test_resume_cannot_make_up_for_a_hole(rankwatch: Driver) -> None:
    run = green_run(rankwatch)
    journal = run.file("journals/run-0001.journal")
    whole = journal.read_bytes()
    journal.write_bytes(overwritten(whole, record_starts(whole)[-2], b"?"))
    resumed = rankwatch("run", "--resume", run.folder)
    assert (resumed.status, says_so(resumed.stdout)) == (3, True)
    assert rebuilt(rankwatch, run.folder).report["exit_status"] == 3


@pytest.mark.parametrize("how", ["empty", "first record"])
def test_lost_plan_is_not_run_again(rankwatch: Driver, how: str) -> None:
    run = green_run(rankwatch)
    damage(run, how)
    for option in ("--resume", "--rerun-failed"):
        refused = rankwatch("run", option, run.folder)
        assert (refused.status, "has lost its plan" in refused.stderr) == (2, True)
    assert started_entries(rankwatch) == ["one", "two"]


def test_missing_journal_of_a_rank(rankwatch: Driver) -> None:
    run = rankwatch.exec("--", "true", under=["mpirun", "-n", "2"])
    assert run.report["exit_status"] == 0
    run.file("journals/rank-0001.journal").unlink()
    run = rebuilt(rankwatch, run.folder)
    assert (run.report["exit_status"], "journal of rank 1 is missing" in run.stdout) == (3, True)


def test_lost_stacks_blame_no_other_rank(rankwatch: Driver) -> None:
    folder = shutil.copytree(STORED / "format-2", rankwatch.directory / "run")
    journal = folder / "journals/run-0001.journal"
    whole = journal.read_bytes()
    journal.write_bytes(overwritten(whole, whole.index(b"wait_for_peers"), b"?"))
    run = rebuilt(rankwatch, folder)
    assert (run.causes, run.report["exit_status"]) == (["segfault", "hang"], 3)
    hang = run.findings[1]
    assert hang["rank"] == 2 or re.search("missing|lost", " ".join(hang["evidence"]))


def test_newer_format_is_refused_by_name_and_left_alone(rankwatch: Driver) -> None:
    run = green_run(rankwatch)
    payload = b"\x52\x02\x08\x63"  # run_started { format_version: 99 }
    header = b"RWJ\n" + struct.pack("<II", len(payload), zlib.crc32(payload))
    run.file("journals/run-0001.journal").write_bytes(header + payload)

    def contents() -> dict[Path, bytes]:
        return {file: file.read_bytes() for file in run.folder.rglob("*") if file.is_file()}

    before = contents()
    for command in (
        ["report"],
        ["show"],
        ["waivers"],
        ["compare", STORED / "format-2"],
        ["run", "--resume"],
        ["run", "--rerun-failed"],
        ["run", "suite.yaml", "--durations"],
    ):
        refused = rankwatch(*command, run.folder)
        assert (refused.status, "journal format 99" in refused.stderr) == (2, True), command
    assert contents() == before

    rankwatch.write({"newer.json": json.dumps(run.report | {"schema_version": 7})})
    refused = rankwatch("compare", "newer.json", "newer.json")
    assert (refused.status, "schema_version 7" in refused.stderr) == (2, True)
