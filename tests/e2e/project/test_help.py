"""What a newcomer gets for a wrong command line, the help, and colours on a terminal."""

import re
import shlex

import pytest
from driver import BINARY, PYTEST, Driver
from manual import helps
from terminal import on_terminal

COLOUR = re.compile(r"\x1b\[[\d;]*m")


def test_ways_to_ask_for_help(rankwatch: Driver) -> None:
    texts = helps(rankwatch)
    for words in ("help", "-h", "help --help", "help run", "--help run", "run --ranks 0 -h"):
        run = rankwatch(*words.split())
        assert (run.status, run.stdout) == (0, texts["run" if "run" in words else ""]), words

    bare = rankwatch()
    assert (bare.status, bare.stdout, bare.stderr) == (2, "", texts[""])
    assert re.findall(r"^  (\d)  ", texts[""], re.MULTILINE) == ["0", "1", "2", "3"]
    assert [line for text in texts.values() for line in text.splitlines() if len(line) > 80] == []


def test_version(rankwatch: Driver) -> None:
    run = rankwatch("--version")
    assert run.status == 0
    assert re.fullmatch(r"rankwatch \d+\.\d+\.\d+\n", run.stdout)


def test_words_after_the_dashes_are_the_commands(rankwatch: Driver) -> None:
    run = rankwatch("exec", "--", "printf", "%s,", "--help", "--", "--out")
    assert (run.status, run.stdout) == (0, "--help,--,--out,")


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("rnu suite.yaml", "did you mean 'run'?"),
        ("help stres", "did you mean 'stress'?"),
        ("version", "did you mean '--version'?"),
        ("--hlep", "did you mean '--help'?"),
        ("frobnicate", "expected one of: run, exec,"),
        ("--timeout 5s run", "a subcommand comes before '--timeout'"),
        ("suite.yaml", "rankwatch run suite.yaml\n"),
        ("-- pytest -x", "rankwatch run -- pytest -x\n"),
        ("pytest -k 'a or b'", "rankwatch run -- pytest -k 'a or b'\n"),
        ("run pytest", "rankwatch run -- pytest\n"),
        ("run --timeout 5s pytest -x a.py", "rankwatch run --timeout 5s -- pytest -x a.py\n"),
        ("run neighbours.py", "rankwatch run -- pytest neighbours.py\n"),
        ("stress . -x", "rankwatch stress -- pytest . -x\n"),
        ("run bin/gtest_shapes", "rankwatch run -- bin/gtest_shapes\n"),
        ("exec python3 train.py", "rankwatch exec -- python3 train.py\n"),
        ("run --timout 5s -- true", "run has no option '--timout'; did you mean '--timeout'?"),
        ("run --timout=5s suite.yaml", "run has no option '--timout'; did you mean '--timeout'?"),
        ("run suite.yaml -x", "run has no option '-x'"),
        ("exec --retries 2 -- true", "exec has no option '--retries'; it is an option of run"),
        ("run --wireup mip -- true", "--wireup: 'mip' is unknown; did you mean 'mpi'?"),
        ("run --ranks two -- true", "--ranks must be a whole number from 1 to 4096"),
        ("stress --duration soon -- true", "--duration: "),
        ("run --label B200 -- true", "--label: 'B200' is not KEY=VALUE"),
        ("run --json -- true", "--json requires --dry-run"),
        ("show", "RUN is required\nUsage:\n  rankwatch show RUN [TEST]\n"),
        ("report one two", "report does not expect 'two'"),
        ("doctor -- true", "doctor does not expect 'true'"),
        ("'\x1b[2Jrun'", "'<U+001B>[2Jrun' is no subcommand"),
    ],
)
def test_wrong_command_line_gets_advice(rankwatch: Driver, typed: str, advice: str) -> None:
    run = rankwatch(*shlex.split(typed))
    assert (run.status, run.stdout) == (2, "")
    assert run.stderr.startswith("rankwatch: ")
    assert advice in run.stderr
    assert not (rankwatch.directory / "rankwatch-runs").exists()


def test_folder_whose_name_begins_with_a_dash(rankwatch: Driver) -> None:
    assert rankwatch("run", "--out=-odd", "--", "true").status == 0
    assert "1 passed" in rankwatch("show", "--", "-odd").stdout


def screen_of(rankwatch: Driver, setting: str, *arguments: str) -> str:
    with on_terminal(rankwatch, "env", setting, BINARY, *arguments) as terminal:
        assert terminal.finish() != 2
        return terminal.screen


def test_no_color_takes_the_colours_off_every_subcommand(rankwatch: Driver) -> None:
    crash = ["--", "bin/die", "WriteThroughNull"]
    rankwatch.write({"waives.txt": "gone.py SKIP\n"})
    rankwatch("run", "--out", "green", "--", "true")
    rankwatch("run", "--out", "red", "--waives", "waives.txt", *crash)
    arguments = {
        "run": crash,
        "exec": crash,
        "stress": ["--count", "2", *crash],
        "show": ["red"],
        "report": ["red"],
        "compare": ["green", "red"],
        "waivers": ["red"],
        "doctor": [],
    }
    assert {*arguments, "core", "polluter", "merge", "history", ""} == set(helps(rankwatch))
    for name, words in arguments.items():
        assert COLOUR.search(screen_of(rankwatch, "NO_COLOR=", name, *words)), name
        assert not COLOUR.search(screen_of(rankwatch, "NO_COLOR=1", name, *words)), name
    assert "\x1b" not in screen_of(rankwatch, "TERM=dumb", "run", *crash)


def test_no_color_covers_the_colours_of_a_failed_test(rankwatch: Driver) -> None:
    command = ["--", *PYTEST, "--color=yes", "outcomes.py::test_fails"]
    screen = screen_of(rankwatch, "NO_COLOR=1", "run", *command)
    assert "the alphabet is" in screen
    assert not COLOUR.search(screen)


@pytest.mark.usefixtures("core_files")
def test_no_color_takes_the_colours_off_a_core_summary(rankwatch: Driver) -> None:
    rankwatch.bare("prlimit", "--core=unlimited", "bin/die", "WriteThroughNull")
    [core] = rankwatch.directory.glob("core*")
    coloured = screen_of(rankwatch, "NO_COLOR=", "core", str(core))
    assert screen_of(rankwatch, "NO_COLOR=1", "core", str(core)) == COLOUR.sub("", coloured)
