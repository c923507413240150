"""`rankwatch history` and `run --history`, over real runs."""

import json

from driver import BINARY, PYTEST, REPOSITORY, Driver
from launchers import NO_PLUGINS

MARKUP = "<img src=x onerror=alert(1)>"
TESTS = f"""
import ctypes, os, time, pytest
NIGHT = int(os.environ["NIGHT"])

def test_sound(): pass
def test_breaks():
    if NIGHT >= 3:
        ctypes.string_at(0)
@pytest.mark.parametrize("name", [{MARKUP!r}])
def test_comes_and_goes(name): assert NIGHT not in (1, 4), name
def test_mended(): assert NIGHT >= 2
def test_slower(): time.sleep(0.6 if NIGHT >= 3 else 0)
def test_download():
    if NIGHT == 5:
        raise OSError("429 Too Many Requests")
def test_waived_in_vain(): pass
def test_waived_rightly(): assert NIGHT not in (0, 2)
"""
WAIVERS = "nights.py::test_waived_in_vain XFAIL\nnights.py::test_waived_rightly XFAIL\n"


def night(rankwatch: Driver, number: int) -> str:
    rankwatch.environment |= NO_PLUGINS | {"NIGHT": str(number)}
    rankwatch.write({"nights.py": TESTS, "waives.txt": WAIVERS})
    options = ["--label", f"commit=c{number}", "--waives", "waives.txt", "--history", "runs"]
    options += ["--infrastructure", "429 Too Many", "--out", f"runs/{9 - number} #?"]
    return rankwatch.bare(BINARY, "run", *options, "--", *PYTEST, "nights.py").stdout


def test_a_week_of_runs(rankwatch: Driver, page) -> None:
    screens = [night(rankwatch, number) for number in range(6)]
    assert "new: not seen in 3 earlier runs" in screens[3]
    assert "seen before, in 2 of 5 earlier runs" in screens[5] and "commit=c3" in screens[5]
    (rankwatch.directory / "runs/torn/journals").mkdir(parents=True)

    told = rankwatch("history", "--json", "--html", "history.html", "runs")
    history = json.loads(told.stdout)
    tests = {test["id"].split("::test_")[1].split("[")[0]: test for test in history["tests"]}
    assert {name: (test["status"], test["results"]) for name, test in tests.items()} == {
        "breaks": ("broken", "PPPCCC"),
        "comes_and_goes": ("intermittent", "PFPPFP"),
        "waived_rightly": ("intermittent", "FPFPPP"),
        "mended": ("fixed", "FFPPPP"),
        "slower": ("passing", "PPPPPP"),
        "download": ("passing", "PPPPPI"),
        "sound": ("passing", "PPPPPP"),
        "waived_in_vain": ("passing", "PPPPPP"),
    }
    since = [
        tests["breaks"]["since"],
        tests["breaks"]["last_good"],
        tests["slower"]["slower"]["since"],
    ]
    assert [run["labels"]["commit"] for run in since] == ["c3", "c2", "c3"]
    [crash] = history["signatures"]
    assert (crash["status"], crash["id"]) == ("broken", tests["breaks"]["signature"])
    assert [line["waiver"]["line"] for line in history["needless_waivers"]] == [1]
    assert (told.status, [run["run"] for run in history["unread"]]) == (0, ["runs/torn"])
    assert "runs/torn" in told.stderr

    for cache in rankwatch.directory.glob("runs/*/report.cache"):
        cache.unlink()
    assert rankwatch("history", "--json", "runs").stdout == told.stdout
    text = rankwatch("history", "runs").stdout
    assert "BROKEN        ...CCC  nights.py::test_breaks" in text
    assert "in 2 of 6 runs (33%)" in text and "test_sound" not in text

    page.open(rankwatch.directory / "history.html", scripts=False)
    assert page.texts("#tests tbody .outcome")[:2] == ["BROKEN", "INTERMITTENT"]
    assert any(MARKUP in name for name in page.texts("#tests code"))
    crashes = page.value("[...document.querySelectorAll('#tests td.crashed a')].map(a => a.href)")
    assert crashes[0] == (rankwatch.directory / "runs/6 #?/report.html").as_uri()
    assert page.box("#tests td.crashed")["x"] == page.box("#tests thead th:nth-child(5)")["x"]


def test_stored_runs_have_a_history(rankwatch: Driver) -> None:
    runs = [folder.parent for folder in REPOSITORY.glob("tests/stored_runs/*/journals")]
    history = json.loads(rankwatch("history", "--json", *runs).stdout)
    assert (len(history["runs"]), history["unread"]) == (len(runs), [])
    assert "broken" in {test["status"] for test in history["tests"]}
