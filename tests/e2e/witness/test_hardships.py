"""A full disk, an unwritable folder, a closed stream or a deleted folder.

Each gives a clear message, ends the workers and leaves nothing green. `exec` differs in one thing:
it lets its command run to its end.
"""

import fcntl
import json
import os
import select
import shlex
import subprocess
from pathlib import Path

import pytest
from driver import BINARY, LIMIT_S, Driver, Run, junit_cases, junit_outcome

COMMANDS = {
    "run": "rankwatch run",
    "mpirun": "mpirun -n 2 rankwatch run",
    "stress": "rankwatch stress --count 3",
}
each_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)

FILL = "cat /dev/zero >disk/filler 2>/dev/null"
FOR_EVER = "exec sleep 1h"

# Root keeps its files, and loses its right to ignore their modes.
UNPRIVILEGED = "setpriv --bounding-set=-all --inh-caps=-all" if os.geteuid() == 0 else ""


def bash(rankwatch: Driver, script: str, *under: str) -> Run:
    run = rankwatch.bare(*under, "bash", "-o", "pipefail", "-c", script)
    rankwatch.assert_no_process_left()
    return run


def on_small_disk(rankwatch: Driver, script: str) -> Run:
    """Runs `script` with 1 MiB at disk/. What it leaves there is afterwards in kept/."""
    (rankwatch.directory / "disk").mkdir()
    whole = f"mount -t tmpfs -o size=1m tmpfs disk; ({script}); s=$?; cp -r disk kept; exit $s"
    return bash(rankwatch, whole, "unshare", "--map-root-user", "--mount")


def sh(script: str) -> str:
    return f"-- sh -c {shlex.quote(script)}"


def once_reports_rest(command: str) -> str:
    """A script that waits until run/ has had its last report before the only worker's end."""
    awaited = ['"running": true', *(['"facts"'] if command == "run" else [])]
    checks = " && ".join(f"grep -qs '{text}' run/report.json" for text in awaited)
    return f"until {checks}; do sleep 0.05; done"


def assert_stopped(run: Run, words: str, status: int = 3) -> None:
    messages = [line for line in run.stderr.splitlines() if line.startswith("rankwatch: ")]
    assert (run.status, [words in message for message in messages]) == (status, [True])
    assert "LOG ERROR" not in run.stderr


def assert_nothing_green(folder: Path) -> None:
    if (folder / "report.json").exists():
        assert json.loads((folder / "report.json").read_text())["exit_status"] != 0
    if (folder / "junit.xml").exists():
        assert "failed" in map(junit_outcome, junit_cases(folder / "junit.xml"))
    assert list(folder.glob(".*.new")) == []


def assert_gave_up(rankwatch: Driver, folder: str, words: str) -> None:
    """The reports name the reason, and so do the journals."""
    assert words in (rankwatch.directory / folder / "junit.xml").read_text()
    assert_nothing_green(rankwatch.directory / folder)
    assert words in rankwatch("show", folder).stdout


@pytest.mark.usefixtures("mount_namespace")
class TestFullDisk:
    @pytest.mark.parametrize("command", [*COMMANDS.values(), "rankwatch exec"])
    def test_at_the_start(self, rankwatch: Driver, command: str) -> None:
        run = on_small_disk(rankwatch, f"{FILL}; {command} --out disk/run -- touch ran")
        assert_stopped(run, "No space left on device")
        assert not (rankwatch.directory / "ran").exists()
        assert_nothing_green(rankwatch.directory / "kept/run")

    @each_command
    @pytest.mark.parametrize("then", [f"seq 100000; {FOR_EVER}", "true"], ids=["midway", "at last"])
    def test_later(self, rankwatch: Driver, command: str, then: str) -> None:
        run = on_small_disk(rankwatch, f"{command} --out disk/run {sh(f'{FILL}; {then}')}")
        assert_stopped(run, "No space left on device")
        assert (rankwatch.directory / "kept/run/junit.xml").exists()
        assert_nothing_green(rankwatch.directory / "kept/run")

    def test_resume_completes_the_run_once_there_is_room(self, rankwatch: Driver) -> None:
        test = sh(f"test -e once && exit; touch once; {FILL}; seq 100000; {FOR_EVER}")
        script = f"rankwatch run --out disk/run {test}; rm disk/filler"
        assert on_small_disk(rankwatch, f"{script}; rankwatch run --resume disk/run").status == 0

    def test_stale_green_reports_go(self, rankwatch: Driver) -> None:
        script = f"""rankwatch run --out disk/run -- true
            truncate -s -1 disk/run/journals/run-0001.journal; {FILL}
            ulimit -f 1; rankwatch report disk/run 2>&1 | cat >&2"""
        assert_stopped(on_small_disk(rankwatch, script), "cannot write disk/run/")
        assert list((rankwatch.directory / "kept/run").glob("*.xml")) == []
        assert_nothing_green(rankwatch.directory / "kept/run")

    @pytest.mark.parametrize(("command", "status"), [("run", 3), ("exec", 2)])
    def test_temporary_folder(self, rankwatch: Driver, command: str, status: int) -> None:
        script = f"{FILL}; TMPDIR=$PWD/disk rankwatch {command} --out run -- true"
        run = on_small_disk(rankwatch, script)
        assert (run.status, "No space left on device" in run.output) == (status, True)
        assert_nothing_green(rankwatch.directory / "run")

    @pytest.mark.parametrize(
        ("end", "status"), [("exit 0", 3), ("exit 7", 7), ("kill -11 $$", 139)]
    )
    def test_exec_lets_its_command_end(self, rankwatch: Driver, end: str, status: int) -> None:
        test = sh(f"{FILL}; sleep 1.5; touch ended; {end}")
        run = on_small_disk(rankwatch, f"rankwatch exec --out disk/run {test}")
        assert_stopped(run, "No space left on device", status)
        assert (rankwatch.directory / "ended").exists()
        assert ("CRASHED" in run.stderr) == (status == 139)
        assert_nothing_green(rankwatch.directory / "kept/run")

    def test_exec_catches_up_once_there_is_room(self, rankwatch: Driver) -> None:
        deaths = "for i in 1 2 3; do bin/die CallAbort; done 2>/dev/null"
        test = sh(f"{FILL}; {deaths}; rm disk/filler")
        assert on_small_disk(rankwatch, f"rankwatch exec --out disk/run {test}").status == 0
        report = json.loads((rankwatch.directory / "kept/run/report.json").read_text())
        assert (report["complete"], report["findings"][0]["cause"]) == (True, "abort")


def test_limit_on_file_size(rankwatch: Driver) -> None:
    test = sh(f"seq 1000000; {FOR_EVER}")
    assert_stopped(bash(rankwatch, f"ulimit -f 1024; rankwatch run --out run {test}"), "too large")
    assert_gave_up(rankwatch, "run", "File too large")


def test_endless_output_is_cut_in_the_middle(rankwatch: Driver) -> None:
    run = rankwatch.run("--", "sh", "-c", "echo first; yes $(seq 100) | head -c 150M; echo last")
    [log] = run.file("output").iterdir()
    kept = log.read_bytes()
    log.unlink()
    assert (run.status, kept[:6], kept[-5:]) == (0, b"first\n", b"last\n")
    assert 112 << 20 < len(kept) <= 128 << 20
    assert kept.count(b" bytes of output are left out here]\n") == 1


def test_missing_temporary_folder(rankwatch: Driver) -> None:
    run = bash(rankwatch, "TMPDIR=/no/such/folder rankwatch run --out run -- true")
    assert (run.status, "TMPDIR" in run.output) == (3, True)


@pytest.mark.parametrize("command", ["run", "stress", "exec"])
@pytest.mark.parametrize("out", ["", "--out .", "--out below"])
def test_unwritable_folder(rankwatch: Driver, command: str, out: str) -> None:
    script = f"mkdir -m 555 shut; cd shut; {UNPRIVILEGED} rankwatch {command} {out} -- touch ../ran"
    assert_stopped(bash(rankwatch, script), "Permission denied", 2)
    assert not (rankwatch.directory / "ran").exists()


def test_folder_that_becomes_unwritable(rankwatch: Driver) -> None:
    test = sh(f"{once_reports_rest('run')}; chmod 500 run")
    run = bash(rankwatch, f"{UNPRIVILEGED} rankwatch run --out run {test}")
    assert_stopped(run, "Permission denied")
    assert_nothing_green(rankwatch.directory / "run")


def test_read_only_run_can_be_read(rankwatch: Driver) -> None:
    assert bash(rankwatch, "rankwatch run --out run -- true && chmod -R a-w run").status == 0
    for command in ("show run", "compare run run", "waivers run"):
        assert bash(rankwatch, f"{UNPRIVILEGED} rankwatch {command}").status == 0
    for command in ("report run", "run --resume run"):
        assert_stopped(bash(rankwatch, f"{UNPRIVILEGED} rankwatch {command}"), "Permission denied")
    shut = bash(
        rankwatch,
        f"chmod 0 run; {UNPRIVILEGED} rankwatch show run; s=$?; chmod -R u+rwx run; exit $s",
    )
    assert_stopped(shut, "Permission denied", 2)


@pytest.mark.parametrize("command", ["run", "stress"])
def test_stdout_closed_from_the_start(rankwatch: Driver, command: str) -> None:
    assert_stopped(bash(rankwatch, f"rankwatch {command} --out run -- touch ran >&-"), "stdout")
    assert not (rankwatch.directory / "ran").exists()
    assert_nothing_green(rankwatch.directory / "run")


@pytest.mark.parametrize(
    "command",
    [
        "rankwatch run",
        "rankwatch stress --count 3",
        "mpirun -n 2 sh -c 'exec \"$@\" >/dev/full' - rankwatch run",
    ],
)
def test_stdout_full(rankwatch: Driver, command: str) -> None:
    assert_stopped(bash(rankwatch, f"{command} --out run -- true >/dev/full"), "No space left")
    assert_gave_up(rankwatch, "run", "cannot write to stdout")


def test_stdout_loses_its_reader(rankwatch: Driver) -> None:
    entries = [{"name": "a", "command": "true"}, {"name": "b", "command": "sleep 1h"}]
    rankwatch.write({"suite.yaml": json.dumps({"entries": entries})})
    assert_stopped(bash(rankwatch, "rankwatch run --out run suite.yaml | head -1"), "broken pipe")
    assert_gave_up(rankwatch, "run", "cannot write to stdout")


@pytest.mark.parametrize("stdout", [">&-", ">/dev/full", ">&3"], ids=["closed", "full", "unread"])
def test_stdout_of_the_reading_commands(rankwatch: Driver, stdout: str) -> None:
    assert rankwatch("run", "--out", "run", "--", "true").status == 0
    os.mkfifo(rankwatch.directory / "pipe")
    for command in ("show run", "report run", "compare run run", "waivers run", "--help"):
        run = bash(rankwatch, f"exec 4<>pipe 3>pipe 4<&-; rankwatch {command} {stdout}")
        assert_stopped(run, "cannot write to stdout")
    assert json.loads((rankwatch.directory / "run/report.json").read_text())["complete"]


def test_slow_reader_of_a_non_blocking_stdout_gets_everything(rankwatch: Driver) -> None:
    entries = [{"name": f"{number}-{'x' * 100}", "command": "true"} for number in range(100)]
    rankwatch.write({"suite.yaml": json.dumps({"entries": entries})})
    reader, writer = os.pipe()
    fcntl.fcntl(writer, fcntl.F_SETPIPE_SZ, 4096)
    os.set_blocking(writer, False)
    command = [BINARY, "run", "--dry-run", "suite.yaml"]
    with subprocess.Popen(command, cwd=rankwatch.directory, stdout=writer) as process:
        os.close(writer)
        assert select.select([reader], [], [], LIMIT_S)[0]
        with open(reader) as text:
            assert text.read().count("x: true\n") == 100
        assert process.wait(LIMIT_S) == 0


@pytest.mark.parametrize("command", ["run", "exec"])
def test_closed_stdin_and_stderr_are_not_reused(rankwatch: Driver, command: str) -> None:
    test = sh("echo noise >&2; bin/die CallAbort; true")
    assert bash(rankwatch, f"rankwatch {command} --out run {test} <&- 2>&-").status == 0
    assert rankwatch("report", "run").status == 0
    report = json.loads((rankwatch.directory / "run/report.json").read_text())
    assert (report["complete"], report["findings"][0]["cause"]) == (True, "abort")


def test_exec_passes_closed_streams_on_as_they_are(rankwatch: Driver) -> None:
    test = sh("for fd in 0 1 2; do test -e /proc/$$/fd/$fd && exit 9; done; exit 0")
    assert bash(rankwatch, f"rankwatch exec --out run {test} <&- >&- 2>&-").status == 0
    assert "1 passed" in rankwatch("show", "run").stdout


@pytest.mark.parametrize("command", ["run", "exec"])
def test_workers_die_of_a_closed_pipe_and_a_size_limit_as_ever(
    rankwatch: Driver, command: str
) -> None:
    test = "grep -E '^Sig(Ign|Blk|Cgt)' /proc/self/status >"
    script = f"sh -c {shlex.quote(test + 'bare')}; rankwatch {command} {sh(test + 'watched')}"
    assert bash(rankwatch, f"{script}; cmp bare watched").status == 0


@pytest.mark.parametrize("command", ["run", "stress", "exec"])
def test_working_directory_deleted_before(rankwatch: Driver, command: str) -> None:
    script = f"mkdir gone; cd gone; rmdir ../gone; rankwatch {command} --out $OLDPWD/run -- true"
    assert_stopped(bash(rankwatch, script), "the working directory has been deleted")


def test_reading_needs_no_working_directory(rankwatch: Driver) -> None:
    assert rankwatch("run", "--out", "run", "--", "true").status == 0
    gone = "mkdir gone; cd gone; rmdir ../gone; rankwatch"
    assert bash(rankwatch, f"{gone} report $OLDPWD/run").status == 0
    assert_stopped(bash(rankwatch, f"{gone} show run"), "working directory has been deleted", 2)


@each_command
@pytest.mark.parametrize("then", [FOR_EVER, "true"])
def test_working_directory_deleted_midway(rankwatch: Driver, command: str, then: str) -> None:
    test = sh(f"rmdir $PWD; {then}")
    run = bash(rankwatch, f"mkdir gone; cd gone; {command} --out $OLDPWD/run {test}")
    assert_stopped(run, "the working directory has been deleted")
    assert_gave_up(rankwatch, "run", "the working directory has been deleted")


@each_command
@pytest.mark.parametrize("then", [FOR_EVER, "echo more"])
def test_run_folder_deleted_midway(rankwatch: Driver, command: str, then: str) -> None:
    test = sh(f"mv run trash; rm -r trash; {then}")
    assert_stopped(bash(rankwatch, f"{command} --out run {test}"), "deleted or moved")
    assert not (rankwatch.directory / "run").exists()


@pytest.mark.parametrize("command", ["run", "exec"])
def test_new_folder_of_the_same_name_is_left_alone(rankwatch: Driver, command: str) -> None:
    test = sh("until test -e swapped; do sleep 0.05; done")
    script = f"""rankwatch {command} --out run {test} & {once_reports_rest(command)}
        mv run aside; mkdir run; echo theirs >run/junit.xml; touch swapped; wait $!"""
    assert_stopped(bash(rankwatch, script), "deleted or moved")
    assert (rankwatch.directory / "run/junit.xml").read_text() == "theirs\n"


def test_exec_of_a_command_that_cleans_its_folder(rankwatch: Driver) -> None:
    test = sh("until rm -r $PWD 2>/dev/null; do :; done")
    run = bash(rankwatch, f"mkdir gone; cd gone; rankwatch exec {test}")
    assert (run.status, run.output) == (0, "")
