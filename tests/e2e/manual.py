"""The manual as data: its pages, their sections and commands, and the program's help."""

import re
import shutil
from pathlib import Path

from driver import REPOSITORY, Driver

README = REPOSITORY / "README.md"
DOCS = REPOSITORY / "docs"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]
EXAMPLE = REPOSITORY / "tests/example"

_FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n", re.DOTALL | re.MULTILINE)


def code_blocks(page: Path, language: str | None = None) -> list[str]:
    return [code for kind, code in _FENCED.findall(page.read_text()) if language in (None, kind)]


def prose(page: Path) -> str:
    """The page without its fenced blocks."""
    return _FENCED.sub("", page.read_text())


def section(page: Path, heading: str) -> str:
    """The text from `heading` to the next heading of any level."""
    [text] = re.findall(rf"^#+ {re.escape(heading)}\n(.*?)(?=^#|\Z)", prose(page), re.S | re.M)
    return text


def table_rows(text: str) -> list[list[str]]:
    """The cells of the first table in `text`, without its head."""
    table = re.search(r"(^\|.*\n)+", text, re.MULTILINE)
    assert table, "there is no table"
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in table[0].splitlines()[2:]]


def code_spans(text: str) -> list[str]:
    return re.findall(r"`([^`]+)`", text)


def commands_in(script: str) -> list[str]:
    """One for each line, without its comment."""
    lines = (re.sub(r"(^|\s+)#.*", "", line) for line in script.replace("\\\n", "").splitlines())
    return [line.strip() for line in lines if line.strip()]


def helps(rankwatch: Driver) -> dict[str, str]:
    """The help of each subcommand, and under "" the program's."""
    top = rankwatch("--help").stdout
    names = [line.split()[0] for line in help_section(top, "Subcommands")]
    return {"": top} | {name: rankwatch(name, "--help").stdout for name in names}


def help_section(text: str, heading: str) -> list[str]:
    [lines] = re.findall(rf"^{heading}:\n((?:  .*\n)+)", text, re.MULTILINE)
    return [line.strip() for line in lines.splitlines()]


def options_in(help_text: str) -> set[str]:
    return set(re.findall(r"^  (--[\w-]+)", help_text, re.MULTILINE))


def enter_example(rankwatch: Driver) -> Driver:
    """Moves the driver into a new copy of the project that the manual's commands are run in."""
    rankwatch.directory = shutil.copytree(EXAMPLE, rankwatch.directory.with_name("project"))
    for run in (REPOSITORY / "tests/vllm/runs").iterdir():
        shutil.copytree(run, rankwatch.directory / f"vllm-{run.name}")
    rankwatch.environment["PWD"] = str(rankwatch.directory)
    return rankwatch
