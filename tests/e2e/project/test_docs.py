"""The manual against the tree and the program: links, lists and names."""

import re
from pathlib import Path

import pytest
from driver import REPOSITORY, Driver
from manual import (
    DOCS,
    PAGES,
    README,
    code_spans,
    commands_in,
    helps,
    options_in,
    prose,
    section,
    table_rows,
)

ARCHITECTURE = DOCS / "dev/architecture.md"


def links_of(page: Path) -> list[str]:
    without_code = re.sub(r"`[^`\n]*`", "", prose(page))
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", without_code)


def anchors_of(page: Path) -> set[str]:
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_and_anchors_resolve() -> None:
    def resolves(page: Path, link: str) -> bool:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors_of(target))

    links = [(page, link) for page in PAGES for link in links_of(page)]
    assert len(links) > len(PAGES)
    assert [f"{page.name}: {link}" for page, link in links if not resolves(page, link)] == []


def test_readme_lists_every_page() -> None:
    listed = set(re.findall(r"\(docs/([\w/-]+\.md)\)", section(README, "Manual")))
    assert listed == {str(page.relative_to(DOCS)) for page in DOCS.rglob("*.md")}


def test_each_cause_has_its_evidence_a_next_step_and_its_limits() -> None:
    schema = (REPOSITORY / "proto/report.proto").read_text()
    [values] = re.findall(r"message Cause \{(.*?)\}", schema, re.DOTALL)
    causes = re.findall(r"(\w+) = \d+;", values)
    page = DOCS / "causes.md"
    assert sorted(re.findall(r"^### `(\w+)`$", prose(page), re.MULTILINE)) == sorted(causes)
    for cause in causes:
        parts = re.findall(r"^- \*\*(.*?):\*\* \S", section(page, f"`{cause}`"), re.MULTILINE)
        assert parts == ["Evidence", "Next", "Can be fooled"], cause


def test_page_of_commands_has_just_what_the_help_has(rankwatch: Driver) -> None:
    page = DOCS / "commands.md"
    offered = {name: options_in(text) for name, text in helps(rankwatch).items() if name}
    assert [row[0].strip("`") for row in table_rows(section(page, "Subcommands"))] == list(offered)

    documented: dict[str, set[str]] = {name: set() for name in offered}
    for options, subcommands, _ in table_rows(section(page, "Options")):
        for name in subcommands.split(", "):
            documented[name].update(code_spans(options))
    assert documented == offered


def test_each_option_is_explained_on_the_page_that_its_row_names() -> None:
    table = section(DOCS / "commands.md", "Options")

    def text_of(name: str) -> str:
        return (DOCS / (name or "commands.md")).read_text().replace(table, "")

    unexplained = [
        option
        for options, _, links in table_rows(table)
        for option in code_spans(options)
        for name in re.findall(r"\]\(([\w.-]*)", links)
        if not re.search(rf"{option}(?![\w-])", text_of(name))
    ]
    assert unexplained == []


def test_commands_in_the_manual_have_only_options_that_exist(rankwatch: Driver) -> None:
    offered = {name: options_in(text) for name, text in helps(rankwatch).items() if name}
    command = re.compile(rf"\brankwatch ({'|'.join(offered)})((?: [^`\n]*?)??)(?: -- |`|$)")
    files = [*PAGES, *(REPOSITORY / "configs").glob("*.*")]
    used = {
        (file.name, name, option)
        for file in files
        for line in commands_in(file.read_text().replace("# ", " "))
        for name, words in command.findall(line)
        for option in re.findall(r"(?<!\S)--[a-z][\w-]*", words)
    }
    assert len(used) > len(offered)
    assert [use for use in used if use[2] not in {*offered[use[1]], "--help"}] == []


def test_each_field_of_the_report_is_documented() -> None:
    schema = re.sub(r"//.*", "", (REPOSITORY / "proto/report.proto").read_text())
    documented = set(code_spans(prose(DOCS / "report-format.md")))
    for message in ("Report", "TestResult", "Finding"):
        [body] = re.findall(rf"^message {message} \{{(.*?)^\}}", schema, re.DOTALL | re.MULTILINE)
        assert set(re.findall(r"^  \S.* (\w+) = \d+;", body, re.MULTILINE)) - documented == set()


def test_architecture_has_every_layer_with_its_uses() -> None:
    builds = {file.parent.name: file for file in REPOSITORY.glob("runner/*/CMakeLists.txt")}
    uses = {
        layer: set(re.findall(r"rankwatch_(\w+)", file.read_text())) & {*builds, "proto"} - {layer}
        for layer, file in builds.items()
    }
    rows = table_rows(section(ARCHITECTURE, "Layers"))
    assert {row[0].strip("`"): set(re.findall(r"\w+", row[2])) for row in rows} == uses


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_files_that_a_page_names_exist(page: Path) -> None:
    own = r"(runner|worker|proto|configs|tools|cmake|tests/(e2e|unit|gpu|deaths|cluster))/[\w./*-]*"
    paths = [span for span in code_spans(prose(page)) if re.fullmatch(own, span)]
    globs = [re.sub("[A-Z]{2,}", "*", path.rstrip("/")) for path in paths]  # LAYER is any layer.
    assert [glob for glob in globs if not any(REPOSITORY.glob(glob))] == []


def test_names_in_the_architecture_are_in_the_code() -> None:
    sources = [
        file
        for folder in ("runner", "proto", "worker")
        for file in (REPOSITORY / folder).rglob("*")
        if file.suffix in {".h", ".cc", ".proto"}
    ]
    known = {file.name for file in sources}
    known.update(*(re.findall(r"\w+", file.read_text()) for file in sources))
    name = re.compile(r"k?[A-Z]\w*[a-z]\w*|\w+\.(h|cc|proto)")
    named = {span for span in code_spans(prose(ARCHITECTURE)) if name.fullmatch(span)}
    assert named and named <= known, named - known
