"""`rankwatch compare` on real runs, and its Markdown through GitHub's own parser."""

import json
from xml.etree import ElementTree

import pytest
from driver import PYTEST, PYTHON, Driver, Run
from rendered import Page

# Each test does what the file `fates.json` says of it.
FATED = """
import ctypes, json, os, pathlib, pytest

FATES = json.loads(pathlib.Path("fates.json").read_text())

@pytest.mark.parametrize("name", FATES)
def test(name):
    if FATES[name] == "segfault":
        ctypes.string_at(0)
    if FATES[name] == "abort":
        os.abort()
    if FATES[name] == "skip":
        pytest.skip("no GPU")
    assert FATES[name] == "pass"
"""

MARKUP = [
    "a|b \\| c \\\\|",
    "`x` ``y`` " + "`" * 90,
    "</code></details><script>alert(1)</script><img src=x> &amp;",
    "[link](https://example.com) www.example.com a@example.com ![i](x)",
    "@octocat #1 :smile: **b** _i_ ~~s~~ $x$ \\",
    " two\n\n# lines\n|---|\n- [ ] x ",
]


def fated(rankwatch: Driver, **fates: str) -> Run:
    rankwatch.write({"fated.py": FATED, "fates.json": json.dumps(fates)})
    return rankwatch.run("--", *PYTEST, "fated.py")


def scripted(rankwatch: Driver, script: str, *options: str, name: str = "t") -> Run:
    """A run of one test, `name`, which is a shell script."""
    suite = {"entries": [{"name": name, "command": ["sh", "-c", script]}]}
    rankwatch.write({"suite.yaml": json.dumps(suite)})
    return rankwatch.run("suite.yaml", *options)


def changes(run: Run) -> dict[str, str]:
    tests = json.loads(run.stdout)["tests"]
    return {test["id"].removeprefix("fated.py::test"): test["change"] for test in tests}


def test_failures_are_told_apart_by_test_and_signature(rankwatch: Driver) -> None:
    fates = {
        "same": ("segfault", "segfault", "old_failure"),
        "other": ("segfault", "abort", "new_failure"),
        "spread": ("pass", "segfault", "new_failure"),
        "broken": ("pass", "fail", "new_failure"),
        "known": ("fail", "fail", "old_failure"),
        "mended": ("fail", "pass", "fixed"),
        "hidden": ("fail", "skip", "not_run"),
        "fine": ("pass", "pass", None),
        "gone": ("pass", None, "removed"),
        "born": (None, "pass", "added"),
    }
    base, new = (
        fated(rankwatch, **{name: fate[side] for name, fate in fates.items() if fate[side]})
        for side in (0, 1)
    )
    compared = rankwatch("compare", base.folder, new.folder, "--json")
    assert compared.status == 1
    assert changes(compared) == {f"[{name}]": fate[2] for name, fate in fates.items() if fate[2]}
    [spread] = [test for test in json.loads(compared.stdout)["tests"] if test["known_in"]]
    assert (spread["id"], spread["cause"]) == ("fated.py::test[spread]", "segfault")
    assert "fated.py::test[same]" in spread["known_in"]

    text = rankwatch("compare", base.folder, new.folder)
    assert text.status == 1
    assert text.stdout.startswith("NEW  fated.py::test[other]\n")
    assert text.stdout.splitlines()[-1].startswith("3 new failures; 2 old failures, 1 fixed")
    assert rankwatch("compare", new.folder, new.folder).status == 0

    # A job that kept only report.json.
    kept = rankwatch.directory / "kept"
    kept.mkdir()
    (kept / "report.json").write_bytes(
        b"\xef\xbb\xbf" + base.file("report.json").read_bytes().replace(b"\n", b"\r\n")
    )
    assert rankwatch("compare", kept, new.file("report.json")).stdout == text.stdout


def test_a_failure_that_has_moved_is_new(rankwatch: Driver) -> None:
    tests = """import unittest
def test_index():
    answers = [{first}, 0]
    assert answers[0] == 1
    assert answers[1] == 1
def test_long_statements():
    assert (
        {first}
    )
    assert (
        False
    )
def test_threshold():
    assert 0.5 > 0.8{first}
class T(unittest.TestCase):
    def test_case(self):
        self.assertEqual({first}, 1)
        self.assertEqual({first}, 2)
"""
    runs = []
    for first in (1, 0):
        rankwatch.write({"moved.py": "\n" * first + tests.format(first=first)})
        runs.append(rankwatch.run("--", *PYTEST, "moved.py").folder)
    changes = json.loads(rankwatch("compare", "--json", *runs).stdout)["tests"]
    assert {test["id"].rpartition("::")[2]: test["change"] for test in changes} == {
        "test_index": "new_failure",
        "test_long_statements": "new_failure",
        "test_threshold": "old_failure",
        "test_case": "new_failure",
    }


def test_a_further_subtest_that_fails_is_new(rankwatch: Driver) -> None:
    tests = """import unittest
class T(unittest.TestCase):
    def test_it(self):
        for size in (0, 1):
            with self.subTest(size=size):
                self.assertGreater(size, {})
"""
    runs = []
    for least in ("0", "1.0"):
        rankwatch.write({"sizes.py": tests.format(least)})
        runs.append(rankwatch.run("--", PYTHON, "-m", "unittest", "sizes").folder)
    worse = rankwatch("compare", *runs)
    assert worse.status == 1 and "(size=1)" in worse.stdout
    assert rankwatch("compare", *reversed(runs)).status == 0


def test_retries_and_waivers(rankwatch: Driver) -> None:
    script = "test -e tried && test -e lucky && exit; touch tried; kill -ABRT $$"
    base = scripted(rankwatch, script)
    again = scripted(rankwatch, script, "--retries=1")
    assert [child.tag for child in again.junit[0]] == ["error", "rerunFailure"]

    rankwatch.write({"waives.txt": base.finding["waive"]})
    waived = scripted(rankwatch, script, "--waives=waives.txt")
    assert "waives.txt:1" in waived.junit[0].find("skipped").get("message")

    (rankwatch.directory / "tried").unlink()
    rankwatch.write({"lucky": ""})
    flaky = scripted(rankwatch, script, "--retries=1")
    assert [child.tag for child in flaky.junit[0]] == ["flakyFailure"]

    for before, now, change in [
        (base, again, "old_failure"),
        (base, waived, "waived"),
        (base, flaky, "flaky"),
        (flaky, base, "old_failure"),
        (waived, base, "new_failure"),
    ]:
        compared = rankwatch("compare", before.folder, now.folder, "--json")
        assert (changes(compared), compared.status) == ({"t": change}, change == "new_failure")


def test_a_killed_run_fixes_nothing(rankwatch: Driver) -> None:
    base = scripted(rankwatch, "exit 1")
    suite = {"entries": [{"name": "t", "command": ["sh", "-c", "touch began; exec sleep 999"]}]}
    rankwatch.write({"suite.yaml": json.dumps(suite)})
    started = rankwatch.start("run", "suite.yaml")
    started.wait_until((rankwatch.directory / "began").exists, "the test began")
    started.process.kill()
    started.finish()

    compared = rankwatch("compare", base.folder, started.folder, "--json")
    assert (compared.status, changes(compared)) == (3, {"t": "not_run"})
    assert json.loads(compared.stdout)["cells"][0]["status"] == "infrastructure"


def test_bad_input_is_refused_with_its_cause(rankwatch: Driver) -> None:
    run = scripted(rankwatch, "true", "--label", "gpu=B200")
    rankwatch.write({"cut.json": run.file("report.json").read_text()[:-20], "other.json": "{}"})
    for arguments, words in [
        ([], "needs a baseline and a new run"),
        (["missing"], "missing does not exist"),
        (["."], "is not a run folder"),
        (["cut.json"], "cut.json is neither"),
        (["other.json"], "other.json is neither"),
        ([run.folder, "--rows", "gpus"], "their labels are: gpu"),
    ]:
        refused = rankwatch("compare", run.folder, *arguments)
        assert (refused.status, refused.stdout) == (2, "")
        assert words in refused.stderr


@pytest.mark.usefixtures("renderer")
def test_labelled_runs_give_a_matrix(rankwatch: Driver) -> None:
    def run(script: str, gpu: str, cuda: str, commit: str, *options: str, name: str = "t") -> Run:
        labels = [
            f"--label={label}" for label in (f"gpu={gpu}", f"cuda={cuda}", f"commit={commit}")
        ]
        return scripted(rankwatch, script, *labels, *options, name=name)

    bases = [
        run("exit 1" if (gpu, cuda) == ("A100", "13") else "true", gpu, cuda, "old")
        for gpu in ("A100", "B200", "H100")
        for cuda in ("12", "13")
    ]
    runs = [
        run("true", "A100", "12", "new"),
        run("exit 1", "A100", "13", "new"),
        run("true", "B200", "12", "new", name="another shard"),
        run("kill -SEGV $$", "B200", "12", "new"),
        run("exec sleep 999", "B200", "13", "new", "--timeout=0.2s"),
        run("true", "H100", "12", "new"),
    ]
    [journal] = runs[-1].folder.glob("journals/*.journal")
    journal.write_bytes(journal.read_bytes()[:-1])

    compared = rankwatch(
        "compare", *(f"--base={base.folder}" for base in bases), *(new.folder for new in runs)
    )
    assert compared.status == 1
    page = Page(rankwatch, compared.stdout)
    assert page.rows == [
        ["gpu", "cuda 12", "cuda 13"],
        ["A100", "✅ pass", "⚠️ old failure (1)"],
        ["B200", "❌ new failure (1)", "⏱️ timeout (1)"],
        ["H100", "🚧 infrastructure", "➖ not run"],
    ]
    assert {runs[3].finding["cause"], "hang", "label commit old → new"} <= set(page.code)


@pytest.mark.usefixtures("renderer")
def test_markup_stays_text(rankwatch: Driver) -> None:
    lines = [text.replace("\n", " ") for text in MARKUP]
    base = scripted(rankwatch, "true", name=lines[2] + " removed")
    runs = []
    for text, line in zip(MARKUP, lines):
        rankwatch.write({"markup": text})
        options = ("--label", f"<b>|`={text[:50]}")
        runs.append(scripted(rankwatch, "cat markup; exit 1", *options, name=line.strip()))
        junit = ElementTree.parse(runs[-1].file("junit.xml"))
        assert [one.attrib for one in junit.iter("property")] == [
            {"name": "<b>|`", "value": text[:50]}
        ]
        assert runs[-1].junit[0].get("name") == line.strip()

    page = Page(rankwatch, rankwatch("compare", base.folder, *(run.folder for run in runs)).stdout)
    assert page.rows[0] == ["<b>|`", "result"]
    assert page.rows[1:] == [[line[:50], "❌ new failure (1)"] for line in sorted(lines)]
    assert {line.strip() for line in lines} <= set(page.code)
    assert page.tags == {
        *("h3", "h4", "ul", "li", "code", "strong", "details", "summary"),
        *("table", "thead", "tbody", "tr", "th", "td"),
    }
    assert not set("@#<|`$[") & set(page.prose)
