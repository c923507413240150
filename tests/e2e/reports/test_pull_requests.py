"""What a pull request gets: a gate, a comment and annotations."""

import re

import pytest
from driver import PYTEST, PYTHON, Driver
from launchers import NO_PLUGINS
from rendered import Page

KNOWN = """
def check(score):
    assert score > 0.8, f"only {score} after 12 tries"

def test_accuracy():
    check(0.9)
    check(0.79)
"""
UNITTEST = """import unittest
class T(unittest.TestCase):
    def test_it(self):
        test_accuracy()
"""
CHANGES = {
    "figures": (("0.79", "0.5"), 0),
    "lines": (("def check", "\n\n# A comment.\ndef check"), 0),
    "exception": (("check(0.79)", "check(None)"), 1),
    "statement": (("    assert score", "    assert score == 0.9 or None\n    assert score"), 1),
    "caller": (("check(0.9)", "check(0.9 - 1)"), 1),
}
HOSTILE = "``` ````\n</details><img src=x> @someone #1 https://example.com 50% a,b::c"


@pytest.fixture(autouse=True)
def quick_starts(rankwatch: Driver) -> None:
    rankwatch.environment |= NO_PLUGINS | {"PYTHONDONTWRITEBYTECODE": "1"}


@pytest.mark.parametrize(
    ("command", "more"),
    [([*PYTEST, "known.py"], ""), ([PYTHON, "-m", "unittest", "known"], UNITTEST)],
    ids=["pytest", "unittest"],
)
def test_a_known_failure_is_new_once_it_is_another(
    rankwatch: Driver, command: list[str], more: str
) -> None:
    rankwatch.write({"known.py": KNOWN + more})
    base = rankwatch.run("--", *command)
    statuses = {}
    for name, (change, _) in CHANGES.items():
        rankwatch.write({"known.py": KNOWN.replace(*change) + more})
        statuses[name] = rankwatch(
            "compare", base.folder, rankwatch.run("--", *command).folder
        ).status
    assert statuses == {name: status for name, (_, status) in CHANGES.items()}


@pytest.mark.usefixtures("renderer")
def test_comment_has_causes_first_and_fits(rankwatch: Driver) -> None:
    tests = f"""
import ctypes, pytest
@pytest.mark.parametrize("number", range(400))
def test_fails(number):
    raise ValueError({HOSTILE!r} * 9)
def test_crashes():
    print({HOSTILE!r}, flush=True)
    ctypes.string_at(0)
"""
    rankwatch.write({"many.py": tests})
    run = rankwatch.run("--", *PYTEST, "--tb=line", "many.py")
    comment = rankwatch("report", "--markdown", run.folder).stdout
    assert len(comment.encode()) < 65536
    assert comment.index("Segmentation fault") < comment.index("test_fails[0]")
    page = Page(rankwatch, comment)
    assert re.search(r"\d+ more in report.json", page.prose)
    assert not {"img", "a"} & page.tags and "someone" not in page.prose


def test_a_test_gives_github_no_commands(rankwatch: Driver) -> None:
    words = "x\\n::add-mask::e\\n##[error]e"
    rankwatch.write(
        {"a.py": f'def test_a():\n    print("{words}")\n    raise OSError("{words}")\n'}
    )
    rankwatch.environment |= {"GITHUB_ACTIONS": "true", "RANKWATCH_ANNOTATIONS": "off"}
    run = rankwatch.run("--stream", "--", *PYTEST, "-s", "a.py")
    for text in (run.stdout, rankwatch("show", run.folder, "test_a").stdout):
        assert "add-mask" in text and not re.search(r"^\s*::|##\[", text, re.MULTILINE)


def test_annotations_stand_at_the_repositorys_lines(rankwatch: Driver) -> None:
    tests = f"""import ctypes
def test_a():
    raise ValueError({HOSTILE!r})
def test_b():
    ctypes.string_at(0)
"""
    rankwatch.write({"a,b.py": tests})
    assert "::error" not in rankwatch.run("--", *PYTEST, "a,b.py").output
    rankwatch.environment |= {
        "GITHUB_ACTIONS": "true",
        "GITHUB_WORKSPACE": str(rankwatch.directory.parent),
    }
    run = rankwatch.run("--", *PYTEST, "a,b.py")
    crash, failure = lines = re.findall(r"^::.*", run.stdout, re.MULTILINE)
    assert crash.startswith(
        "::error file=work/a%2Cb.py,line=5,title=Segmentation fault in a%2Cb.py%3A%3A"
    )
    assert failure.startswith("::error file=work/a%2Cb.py,line=3,") and "%0A</details>" in failure
    assert "50%25" in failure
    comment = rankwatch("report", "--markdown", run.folder)
    assert (comment.stderr.splitlines(), "::error" in comment.stdout) == (lines, False)
