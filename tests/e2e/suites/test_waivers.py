"""Waiver files at run time, and what `rankwatch waivers` makes of the runs."""

import json
import re
from pathlib import Path

import pytest
from driver import PROGRAMS, PYTEST, Driver, Json, Run, junit_outcome

# Each test that starts leaves its name in ran.txt.
TESTS = """
import os, pytest

@pytest.fixture(autouse=True)
def note(request):
    with open(os.environ["RAN"], "a") as file:
        print(request.node.name, file=file)

@pytest.mark.parametrize("width", [1, 2, 12])
def test_beam(width):
    assert width != 2

class TestCache:
    def test_evict(self):
        os.abort()

    def test_reuse(self):
        pass

def test_plain():
    pass
"""

# What befalls it is chosen from outside, so that its id stays the same.
FICKLE = """
import os, pytest
from native import deaths

@pytest.mark.parametrize("name", ["it's (1, 2)"])
def test_fickle(name):
    fate = os.environ["FATE"]
    assert fate != "fail"
    if fate != "pass" and os.environ.get("RANK", "1") == "1":
        getattr(deaths, fate)()

def test_after():
    pass
"""
FICKLE_ID = "test_fickle.py::test_fickle[it's (1, 2)]"
GTEST = PROGRAMS / "gtest_deaths"


@pytest.fixture(autouse=True)
def files(rankwatch: Driver) -> None:
    rankwatch.write({"test_a.py": TESTS, "test_fickle.py": FICKLE, "ran.txt": ""})
    rankwatch.environment["RAN"] = str(rankwatch.directory / "ran.txt")


def run_with(rankwatch: Driver, waives: str, *arguments: str | Path) -> Run:
    rankwatch.write({"waives.txt": waives})
    return rankwatch.run("--waives", "waives.txt", *arguments)


def started(rankwatch: Driver) -> set[str]:
    return set((rankwatch.directory / "ran.txt").read_text().splitlines())


def waived_lines(run: Run) -> dict[str, int]:
    waived = [test for test in run.report["tests"] if test["outcome"] == "waived"]
    return {test["id"].rpartition("::")[2]: test["waiver"]["line"] for test in waived}


def audit(rankwatch: Driver, *runs: Run) -> list[Json]:
    result = rankwatch("waivers", "--json", *(run.file("") for run in runs))
    assert result.status == 0
    return json.loads(result.stdout)["lines"]


@pytest.mark.parametrize(
    ("options", "arguments"), [((), ()), ((), ("-n", "2")), (("--ranks", "2"), ())], ids=str
)
def test_skipped_tests_never_start(rankwatch: Driver, options, arguments) -> None:
    waives = (
        "test_a.py::test_beam[2] SKIP (https://bugs/7)\n"
        "test_a.py::TestCache SKIP\n"
        "test_a.py::test_pla SKIP\n"
        "test_a.py::test_beam[1*] SKIP\n"
    )
    run = run_with(rankwatch, waives, *options, "--", *PYTEST, "test_a.py", *arguments)
    assert run.status == 0
    assert waived_lines(run) == {"test_beam[2]": 1, "test_evict": 2, "test_reuse": 2}
    assert started(rankwatch) == {"test_beam[1]", "test_beam[12]", "test_plain"}
    case = next(case for case in run.junit if case.get("name") == "test_beam[2]")
    assert junit_outcome(case) == "skipped"
    for text in (case.find("skipped").get("message"), run.stdout):
        assert re.search("waives.txt:1.*https://bugs/7", text)


@pytest.mark.parametrize(
    ("root", "start", "names"),
    [
        ("top", "top/unit", ["unit/test_a.py", "test_a.py"]),
        ("top/unit", "top", ["test_a.py", "unit/test_a.py"]),
    ],
    ids=["rootdir above", "rootdir below"],
)
def test_names_start_at_the_rootdir_or_the_working_folder(
    rankwatch: Driver, root, start, names
) -> None:
    (rankwatch.directory / "top/unit").mkdir(parents=True)
    rankwatch.write({"top/unit/test_a.py": TESTS, f"{root}/pytest.ini": "[pytest]\n"})
    rankwatch.directory /= start
    waives = f"{names[0]}::test_beam SKIP\n{names[1]}::TestCache::test_evict XFAIL\n"
    run = run_with(rankwatch, waives, "--", *PYTEST, names[1])
    assert run.status == 0
    assert waived_lines(run) == {f"test_beam[{width}]": 1 for width in (1, 2, 12)} | {
        "test_evict": 2
    }


def test_xfail_and_unstable_run_and_may_be_red(rankwatch: Driver) -> None:
    waives = "test_a.py::test_beam XFAIL (wide)\ntest_a.py::TestCache UNSTABLE\n"
    run = run_with(rankwatch, waives, "--", *PYTEST, "test_a.py")
    assert run.status == 0
    assert len(started(rankwatch)) == 6
    unwaived = {test["name"]: test["unwaived_outcome"] for test in run.report["tests"]}
    assert waived_lines(run) == {"test_beam[2]": 1, "test_evict": 2}
    assert (unwaived["test_beam[2]"], unwaived["test_evict"]) == ("failed", "crashed")
    assert (run.finding["severity"], run.finding["waiver"]["line"]) == ("warning", 2)
    assert "failed" not in map(junit_outcome, run.junit)


def test_a_waiver_covers_no_other_test(rankwatch: Driver) -> None:
    run = run_with(
        rankwatch, "test_a.py::test_beam XFAIL", "--run-waived", "--", *PYTEST, "test_a.py"
    )
    assert run.status == 1
    assert run.outcomes["test_a.py::TestCache::test_evict"] == "crashed"


@pytest.mark.parametrize("ranks", ["1", "2"])
def test_a_signature_tolerates_one_crash_and_nothing_else(rankwatch: Driver, ranks) -> None:
    def run_as(fate: str, waives: str) -> Run:
        rankwatch.environment["FATE"] = fate
        return run_with(rankwatch, waives, "--ranks", ranks, "--", *PYTEST, "test_fickle.py")

    first = run_as("WriteThroughNull", "")
    line = first.finding["waive"]
    assert line == f"{FICKLE_ID} SIGNATURE ({first.finding['signature']})"
    assert first.status == 1
    assert line in first.stdout

    known = run_as("WriteThroughNull", f"{line} (bug 7)")
    assert known.status == 0
    assert list(known.outcomes.values()) == ["waived", "passed"]
    assert (known.finding["severity"], known.finding["waiver"]["reason"]) == ("warning", "bug 7")
    assert audit(rankwatch, known)[0]["state"] == "still_fails"

    for fate, outcome in [("FaultInMethod", "crashed"), ("fail", "failed"), ("pass", "passed")]:
        run = run_as(fate, line)
        assert (run.outcomes[FICKLE_ID], run.status) == (outcome, int(outcome != "passed"))
        assert audit(rankwatch, run)[0]["state"] == "signature_unseen"


def test_a_signature_does_not_hide_a_failure_beside_its_crash(rankwatch: Driver) -> None:
    both = """
import os, pytest
from native import deaths

@pytest.fixture
def engine():
    yield
    deaths.WriteThroughNull()

def test_both(engine):
    assert os.environ["FATE"] == "pass"
"""
    rankwatch.write({"test_both.py": both})
    rankwatch.environment["FATE"] = "pass"
    line = rankwatch.run("--", *PYTEST, "test_both.py").finding["waive"]
    assert run_with(rankwatch, line, "--", *PYTEST, "test_both.py").status == 0
    rankwatch.environment["FATE"] = "fail"
    assert run_with(rankwatch, line, "--", *PYTEST, "test_both.py").status == 1


def test_googletest_is_waived_by_name_and_by_signature(rankwatch: Driver) -> None:
    chosen = "--gtest_filter=First.*:Dies.OfFault:Dies.OfAbort:Dies.OfExit:Beams/*:Last.*"
    waives = "Dies.OfExit SKIP (exits)\nBeams/Width.Fits XFAIL\n"
    first = run_with(rankwatch, waives, "--", GTEST, chosen)
    assert waived_lines(first) == {"Dies.OfExit": 1, "Beams/Width.Fits/1": 2}
    signatures = {finding["test"]: finding["signature"] for finding in first.findings}
    assert set(signatures) == {"Dies.OfFault", "Dies.OfAbort", "Beams/Width.Fits/1"}

    waives += f"* SKIP (bug 7) SIGNATURE ({signatures['Dies.OfFault']})\n"
    second = run_with(rankwatch, waives, "--", GTEST, chosen)
    assert waived_lines(second)["Dies.OfFault"] == 3
    assert (second.outcomes["Dies.OfAbort"], second.outcomes["Last.Passes"]) == (
        "crashed",
        "passed",
    )
    assert second.status == 1


def test_entries_are_waived_whole_on_their_platform(rankwatch: Driver) -> None:
    entries = [{"name": name, "command": ["sh", "-c", f"touch {name}; exit 1"]} for name in "abc"]
    waives = "a SKIP (bug 1)\nfull:B200/b SKIP\nfull:DGX_B200/c SKIP\nc XFAIL\nfull:sm1/c SKIP\n"
    suite = json.dumps({"waives": "own.txt", "entries": entries})
    rankwatch.write({"suite.yaml": suite, "own.txt": waives})

    def actions(*options: str) -> list[str]:
        foreseen = json.loads(
            rankwatch("run", "suite.yaml", "--dry-run", "--json", *options).stdout
        )
        return [entry["action"] for entry in foreseen["entries"]]

    assert actions() == ["waive", "run", "run"]
    assert actions("--platform", "B200", "--platform", "sm1") == ["waive"] * 3
    assert actions("--run-waived") == ["run"] * 3
    assert "own.txt:1: bug 1" in rankwatch("run", "suite.yaml", "--dry-run").stdout

    run = rankwatch.run("suite.yaml", "--platform", "B200")
    assert (run.status, waived_lines(run)) == (0, {"a": 1, "b": 2, "c": 4})
    assert [name for name in "abc" if (rankwatch.directory / name).exists()] == ["c"]
    assert rankwatch.run("suite.yaml").status == 1


def test_a_run_whose_tests_are_all_waived_is_green(rankwatch: Driver) -> None:
    run = run_with(rankwatch, "test_a.py SKIP", "--", *PYTEST, "test_a.py")
    assert (run.status, len(waived_lines(run)), started(rankwatch)) == (0, 6, set())


def test_a_malformed_line_stops_the_run_before_it_starts(rankwatch: Driver) -> None:
    run = run_with(rankwatch, "a SKIP\r\n\r\nb SKIP bug 7\r\n", "--", *PYTEST, "test_a.py")
    assert run.status == 2
    assert "waives.txt:3: the reason after SKIP must be in parentheses" in run.stderr
    assert started(rankwatch) == set()


def test_the_audit_tells_which_lines_can_go(rankwatch: Driver) -> None:
    waives = (
        "test_a.py::test_plain SKIP (fixed long ago)\n"
        "test_a.py::TestCache SKIP (bug 7)\n"
        "test_a.py::test_beam SKIP\n"
        "test_a.py::test_renamed SKIP\n"
        "test_a.py SKIP\n"
        "full:H100/test_a.py::test_plain SKIP\n"
    )
    command = ("--", *PYTEST, "test_a.py")
    usual = run_with(rankwatch, waives, *command)
    lines = audit(rankwatch, usual)
    assert [(line["state"], line["tests"]) for line in lines] == [
        ("undecided", 1),
        ("undecided", 2),
        ("undecided", 3),
        ("matches_nothing", 0),
        ("shadowed", 0),
        ("other_platform", 0),
    ]

    trial = run_with(rankwatch, waives, "--run-waived", *command)
    assert trial.status == 0
    lines = audit(rankwatch, usual, trial)
    assert [line["state"] for line in lines[:3]] == ["passes_again", "still_fails", "still_fails"]
    narrower = [text for line in lines for text in line["narrower"]]
    assert narrower == [f"{trial.finding['waive']} (bug 7)", "test_a.py::test_beam[2] SKIP"]
    text = rankwatch("waivers", trial.file("")).stdout
    assert "waives.txt:1  test_a.py::test_plain SKIP (fixed long ago)" in text
    assert "hides 3 tests: 2 passed, 1 red" in text

    narrowed = run_with(rankwatch, "\n".join(narrower), *command)
    assert (narrowed.status, set(waived_lines(narrowed))) == (0, {"test_evict", "test_beam[2]"})


def test_the_audit_says_what_a_run_cannot_tell(rankwatch: Driver) -> None:
    rankwatch.write(
        {
            "list.txt": "test_a.py -k 'not x'\ntest_b.py\ntest_c.py\ntest_c.py::test_renamed",
            "test_b.py": "import no_such_module\n",
            "test_c.py": "def test_one(): pass\ndef test_two(): pass\n",
        }
    )
    waives = (
        "test_a.py -k 'not x' SKIP\n"
        "test_a.py::test_plain SKIP\n"
        "test_b.py::test_unknown SKIP\n"
        "test_c.py::test_two XFAIL\n"
        "test_c.py::test_gone SKIP\n"
        "test_c.py::test_renamed XFAIL\n"
    )
    command = ("--test-list", "list.txt", "--", *PYTEST)
    lines = audit(rankwatch, run_with(rankwatch, waives, *command))
    assert [line["state"] for line in lines[:5]] == [
        *["undecided"] * 3,
        "passes_again",
        "matches_nothing",
    ]
    assert "list.txt:4 selects none" in lines[5]["note"]
    assert (lines[0]["tests"], lines[0]["uncollected_entries"]) == (0, 1)

    filtered = run_with(rankwatch, waives, "--filter", "test_one", "--", *PYTEST, "test_c.py")
    assert {line["state"] for line in audit(rankwatch, filtered)} == {"undecided"}
