"""rankwatch never overwrites a run or a stranger's files, and changes none of their modes."""

import stat
from pathlib import Path

import pytest
from driver import BINARY, Driver


def snapshot(folder: Path) -> dict[Path, tuple[int, int, bytes]]:
    return {
        path: (
            path.lstat().st_mode,
            path.lstat().st_ino,
            path.read_bytes() if path.is_file() else b"",
        )
        for path in folder.rglob("*")
    }


def mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("command", ["run", "stress", "exec"])
def test_whatever_is_taken_is_refused(rankwatch: Driver, command: str) -> None:
    script = """mkdir mine && cd mine && mkdir hidden diary diary/journals
        echo text >file; echo text >hidden/.env
        ln -s file to-file; ln -s hidden to-folder; ln -s nowhere dangling; ln -s loop loop
        rankwatch run --out run -- true && rankwatch exec --out exec -- true"""
    assert rankwatch.bare("sh", "-ec", script).status == 0
    mine = rankwatch.directory / "mine"
    before = snapshot(mine)
    names = [path.name for path in mine.iterdir()]
    for out in [*names, "dangling/", "dangling/below", "file/below", ".", "..", "run/journals", ""]:
        run = rankwatch.bare("env", "-C", mine, BINARY, command, "--out", out, "--", "touch", "ran")
        assert (run.status, out in run.stderr, "--out" in run.stderr) == (2, True, True), out
    assert snapshot(mine) == before


def test_ranks_of_exec_leave_an_earlier_launch_alone(rankwatch: Driver) -> None:
    launch = ["mpirun", "-n", "2", BINARY, "exec", "--out", "out", "--", "true"]
    assert rankwatch.bare(*launch).status == 0
    before = snapshot(rankwatch.directory / "out")
    again = rankwatch.bare(*launch)
    assert (again.status, "out is not empty" in again.stderr) == (2, True)
    assert snapshot(rankwatch.directory / "out") == before


@pytest.mark.parametrize("out", ["empty", "link"])
def test_empty_folder_keeps_its_mode_and_its_files_are_private(rankwatch: Driver, out: str) -> None:
    folder = rankwatch.directory / "empty"
    folder.mkdir()
    folder.chmod(0o1777)
    (rankwatch.directory / "link").symlink_to("empty")
    assert rankwatch("run", "--out", out, "--", "echo", "hello").status == 0
    assert (mode(folder), (folder / "report.json").exists()) == (0o1777, True)
    assert {mode(path) for path in folder.rglob("*")} == {0o600, 0o700}


def test_new_folder_is_private(rankwatch: Driver) -> None:
    assert rankwatch("run", "--out", "a/b/", "--", "true").status == 0
    assert mode(rankwatch.directory / "a/b") == 0o700


def test_one_of_several_runs_gets_a_folder(rankwatch: Driver) -> None:
    racers = [
        rankwatch.start_bare(BINARY, command, "--out", "out", "--", "sh", "-c", "echo >>ran")
        for command in ("run", "exec", "run", "exec")
    ]
    assert sorted(racer.finish().status for racer in racers) == [0, 2, 2, 2]
    assert (rankwatch.directory / "ran").read_text() == "\n"


@pytest.mark.parametrize("name", ["system.journal", "run-0001.journal"])
def test_strangers_journals_are_no_run(rankwatch: Driver, name: str) -> None:
    (rankwatch.directory / "theirs/journals").mkdir(parents=True)
    rankwatch.write({f"theirs/journals/{name}": "Dear diary", "theirs/report.html": "<p>Mine"})
    before = snapshot(rankwatch.directory / "theirs")
    for command in (["report"], ["run", "--resume"]):
        run = rankwatch(*command, "theirs")
        assert (run.status, "theirs is not a run folder" in run.stderr) == (2, True)
    assert snapshot(rankwatch.directory / "theirs") == before


def test_exec_leaves_a_link_to_the_runs_in_place(rankwatch: Driver) -> None:
    (rankwatch.directory / "scratch").mkdir()
    (rankwatch.directory / "rankwatch-runs").symlink_to("scratch")
    assert rankwatch("exec", "--", "true").status == 0
    assert list((rankwatch.directory / "rankwatch-runs").iterdir()) == []
