"""No control sequence from a test or a file reaches the terminal."""

import json
import re
import unicodedata

import pytest
import unruly_suite
from driver import BINARY, Driver, Word
from terminal import on_terminal
from unruly_suite import TEXT

# Colours, and the redrawing of the status line.
OWN_SEQUENCES = re.compile(r"\x1b\[(0|1|2|3[123])m|\r\x1b\[K|\x1b\[\?7[lh]|\r(?=\n)")


def controls_in(text: str) -> set[str]:
    return {c for c in set(text) - set("\n\t") if unicodedata.category(c) in ("Cc", "Cf")}


def printed(rankwatch: Driver, *arguments: Word) -> str:
    """Both streams, which must be UTF-8 with no control character."""
    started = rankwatch.start_bare(BINARY, *arguments)
    started.finish()
    text = (started.stdout.read_bytes() + started.stderr.read_bytes()).decode()
    assert controls_in(text) == set(), arguments
    return text


def test_in_any_command(rankwatch: Driver) -> None:
    unruly_suite.write(rankwatch)
    run = f"run{TEXT}"
    log = printed(rankwatch, "run", "--out", run, *unruly_suite.OPTIONS, "suite.yaml")
    assert "2 crashed, 1 failed, 1 flaky, 1 passed, 1 skipped, 1 waived" in log
    rankwatch("run", "--out", "base", "--label", f"{TEXT}=other", "--", "true")
    commands: list[list[Word]] = [
        ["show", run],
        *(["show", run, f"test_{name}"] for name in ("crashes", "fails", "flaky", "waived", "")),
        ["report", run],
        *(["compare", "base", run, *form] for form in ([], ["--markdown"], ["--json"])),
        *(["waivers", run, *form] for form in ([], ["--json"])),
        *(["run", "--dry-run", "suite.yaml", *form] for form in ([], ["--json"])),
        ["exec", "--out", f"exec{TEXT}", "--", "sh", "-c", "kill -ABRT $$", TEXT],
    ]
    for command in commands:
        assert "]]" in printed(rankwatch, *command), command


def test_on_a_terminal(rankwatch: Driver) -> None:
    unruly_suite.write(rankwatch)
    with on_terminal(rankwatch, BINARY, "run", "--", *unruly_suite.COMMAND) as terminal:
        assert terminal.finish() == 1
        assert "]]>" in terminal.screen
        assert controls_in(OWN_SEQUENCES.sub("", terminal.screen)) == set()


def test_in_a_refusal(rankwatch: Driver) -> None:
    rankwatch.write({f"{TEXT}.yaml": json.dumps({TEXT: 1})})
    for command in (
        ["run", f"{TEXT}.yaml"],
        ["run", "--", TEXT],
        ["run", "--waives", TEXT, "--", "true"],
        ["run", "--wireup", TEXT, "--", "true"],
        ["run", f"--{TEXT}"],
        ["doctor", "--nccl", TEXT],
        *([subcommand, TEXT] for subcommand in ("show", "report", "waivers", "core")),
        ["compare", TEXT, TEXT],
        [TEXT],
    ):
        assert printed(rankwatch, *command) != ""


@pytest.mark.usefixtures("core_files")
def test_in_a_core_file(rankwatch: Driver) -> None:
    (rankwatch.directory / TEXT).symlink_to("/bin/sh")
    rankwatch.bare("prlimit", "--core=unlimited", f"./{TEXT}", "-c", "kill -ABRT $$")
    [file] = rankwatch.directory.glob("core*")
    assert "]]>" in printed(rankwatch, "core", file)
    assert "]]>" in printed(rankwatch, "core", file, "--json")


@pytest.mark.parametrize("shell", ["sh", "bash"])
def test_reproduce_line_is_exact_when_pasted(rankwatch: Driver, shell: str) -> None:
    word = f"{TEXT}\t'$x!\udcff\\ é"
    script = 'printf %s "$0" > got; kill -ABRT $$'
    log = printed(rankwatch, "run", "--", "sh", "-c", script, word)
    (rankwatch.directory / "got").unlink()
    [line] = re.findall(r"^  reproduce +(.*)", log, re.MULTILINE)
    assert "\t" not in line
    assert rankwatch.bare(shell, "-c", line).status == 1
    assert (rankwatch.directory / "got").read_bytes() == word.encode(errors="surrogateescape")
