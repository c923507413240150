"""Markdown as GitHub renders it."""

from html.parser import HTMLParser

from driver import Driver


class Page(HTMLParser):
    """Rendered Markdown: its tags, the text inside and outside code, and its table."""

    def __init__(self, rankwatch: Driver, markdown: str) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.code: list[str] = []
        self.prose = ""
        self.rows: list[list[str]] = []
        self._open: list[str] = []
        extensions = ("-e", "table", "-e", "autolink", "-e", "strikethrough")
        self.feed(
            rankwatch.bare("cmark-gfm", "--unsafe", *extensions, stdin=markdown.encode()).stdout
        )

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        self._open.append(tag)
        if tag == "tr":
            self.rows.append([])
        if tag in ("th", "td"):
            self.rows[-1].append("")
        if tag == "code":
            self.code.append("")

    def handle_endtag(self, tag: str) -> None:
        assert self._open.pop() == tag

    def handle_data(self, data: str) -> None:
        if "code" in self._open:
            self.code[-1] += data
        else:
            self.prose += data
        if {"th", "td"} & set(self._open):
            self.rows[-1][-1] += data
