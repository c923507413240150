"""`rankwatch core` on cores that are damaged, hidden by a handler, or too large to show whole."""

import json
import random
import struct
from pathlib import Path

import pytest
from driver import Driver, Json, has_frame

pytestmark = pytest.mark.usefixtures("core_files")


def core_of(rankwatch: Driver, death: str) -> Path:
    script = 'ulimit -c unlimited && exec bin/die "$0"'
    assert rankwatch.bare("sh", "-c", script, death).status < 0
    [file] = rankwatch.directory.glob("core*")
    return file


def summary_of(rankwatch: Driver, file: Path) -> Json:
    return json.loads(rankwatch("core", file, "--json").stdout)


def end_of_notes(core: bytes) -> int:
    """The notes are the first segment."""
    offset, size = struct.unpack_from("<8xQ16xQ", core, 64)
    return offset + size


def test_fault_is_found_under_its_handler(rankwatch: Driver) -> None:
    core = summary_of(rankwatch, core_of(rankwatch, "FaultThenReraise"))
    assert (core["cause"], int(core["address"], 16)) == ("segfault", 0)
    assert core["threads"][0]["native_stack"][0]["function"] == "WriteThroughNull"
    assert has_frame(core["threads"][0]["native_stack"], "main")


def test_too_many_threads_are_cut(rankwatch: Driver) -> None:
    core = summary_of(rankwatch, core_of(rankwatch, "FaultAmongManyThreads"))
    assert len(core["threads"]) == 1024
    assert has_frame(core["threads"][0]["native_stack"], "WriteThroughNull")
    assert core["warnings"] == ["only 1024 of its 1102 threads were examined"]


def test_cut_core_is_refused_or_says_that_it_is_cut(rankwatch: Driver) -> None:
    file = core_of(rankwatch, "WriteThroughNull")
    whole = file.read_bytes()
    notes = end_of_notes(whole)
    for size in (len(whole) - 1, len(whole) // 2, notes):
        file.write_bytes(whole[:size])
        core = summary_of(rankwatch, file)
        assert core["signal"] == "SIGSEGV"
        assert "cut short" in " ".join(core["warnings"])
    for size, words in ((notes - 1, "cut short"), (100, "cut short"), (10, "not a"), (0, "not a")):
        file.write_bytes(whole[:size])
        refusal = rankwatch("core", file)
        assert refusal.status == 2
        assert words in refusal.stderr


def test_core_of_another_processor_is_refused_by_name(rankwatch: Driver) -> None:
    file = core_of(rankwatch, "WriteThroughNull")
    core = bytearray(file.read_bytes())
    core[18] = {62: 183, 183: 62}[core[18]]  # e_machine: x86-64 and aarch64.
    file.write_bytes(core)
    refusal = rankwatch("core", file)
    assert refusal.status == 2
    assert "another processor" in refusal.stderr


def test_scribbled_core_is_summarised_or_refused(rankwatch: Driver) -> None:
    file = core_of(rankwatch, "WriteThroughNull")
    whole = file.read_bytes()
    for seed in range(12):
        chance = random.Random(seed)
        core = bytearray(whole)
        for _ in range(2**seed // 4 + 1):
            core[chance.randrange(end_of_notes(whole))] = chance.randrange(256)
        file.write_bytes(core)
        assert rankwatch("core", file).status in (0, 2), f"seed {seed}"
