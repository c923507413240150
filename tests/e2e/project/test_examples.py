"""Runs the manual's ```console blocks in tests/example, and compares their output with the page.

The commands of a page run in order, in one copy of the project. Output whose last line is `…` is
only the start of the real one. With UPDATE_MANUAL=1, output that differs is rewritten in the page.
"""

import os
import platform
import re
from pathlib import Path

import pytest
from driver import BINARY, Driver
from launchers import NO_PLUGINS
from manual import PAGES, code_blocks, enter_example

BLOCK = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.DOTALL | re.MULTILINE)
STEP = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
CUT = "…\n"
VARYING = re.compile(
    "|".join(
        [
            r"\bpid \d+",
            r"\b\d+(\.\d+)? (ms|s|min)\b( \d+ s\b)?",
            r"\d{4}-\d\d-\d\d([T ][\d:.]+Z?)?",
            r"rankwatch-runs/[\d-]+",
            r"\b[0-9a-f]{8}\b",  # A signature.
            r"__init__\.py:\d+",  # A line of Python's own library.
        ]
    )
)


class Shell:
    def __init__(self, project: Driver) -> None:
        self._project = project
        self._status = 0

    def output_of(self, command: str) -> str:
        """With nothing in it that is this machine's own. `$?` is that of the last command."""
        script = f"exec 2>&1; ulimit -c 0; (exit {self._status}); {command}"
        run = self._project.bare("sh", "-c", script)
        self._status = run.status
        text = run.stdout.replace(str(self._project.directory), "/project")
        text = text.replace(str(BINARY.parents[1]), "/opt/rankwatch")
        return re.sub(rf"(?<![\w-]){re.escape(platform.node())}(?![\w-])", "node-1", text)

    def replay(self, step: re.Match[str]) -> str:
        """The step as it stands in the page if that is still true, or else as it ran."""
        command, shown = step.groups()
        lines = [line.rstrip() + "\n" for line in self.output_of(command).splitlines()]
        if shown.splitlines(keepends=True)[-1:] == [CUT]:
            lines[shown.count("\n") - 1 :] = [CUT]
        real = "".join(lines)
        is_true = VARYING.sub("*", real) == VARYING.sub("*", shown)
        return step[0] if is_true else f"$ {command}\n{real}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if code_blocks(page, "console")], ids=lambda page: page.name
)
def test_examples_show_real_output(rankwatch: Driver, page: Path) -> None:
    rankwatch.environment |= NO_PLUGINS
    shell = Shell(enter_example(rankwatch))
    shown = page.read_text()
    real = BLOCK.sub(lambda block: STEP.sub(shell.replay, block[0]), shown)
    if os.environ.get("UPDATE_MANUAL") == "1" and real != shown:
        page.write_text(real)
    else:
        assert real == shown, (
            "to accept this output: UPDATE_MANUAL=1 ./dev test -k test_examples.py"
        )
