"""`rankwatch stress` finds a rare crash, and says how rare it is."""

import signal

import pytest
from driver import PYTEST, VICTIMS, Driver, Run
from launchers import write_suite

SCRIPT = str(VICTIMS / "moody.sh")


def stress(rankwatch: Driver, *arguments, under=()) -> Run:
    run = rankwatch.start("stress", *arguments, under=under).finish()
    rankwatch.assert_no_process_left()
    return run


def test_rates_by_signature_and_a_waiver_for_one(rankwatch: Driver) -> None:
    suite = write_suite(rankwatch, moody={"command": [SCRIPT]})
    run = stress(rankwatch, "--count", "60", "--jobs", "3", suite)
    assert (run.status, run.outcomes) == (1, {"moody": "crashed"})
    [rates] = run.report["stress"]
    assert (rates["rounds"], rates["red"]["failures"]) == (60, 4)
    fault, abort = rates["kinds"]
    assert (fault["failures"], fault["rate"], abort["failures"]) == (3, 0.05, 1)
    assert (fault["low"], fault["high"]) == pytest.approx((0.0171, 0.1370), abs=1e-4)
    assert fault["signature"] in run.stdout

    kept = sorted(file.read_text() for file in run.file("output").iterdir())
    assert kept == [f"start {number}\n" for number in (20, 30, 40, 60)]
    before = run.file("report.json").read_bytes()
    assert rankwatch("report", run.folder).status == 0
    assert run.file("report.json").read_bytes() == before

    known = next(found for found in run.findings if found["signature"] == fault["signature"])
    rankwatch.write({"waives.txt": known["waive"], "starts": "\n" * 15})
    run = stress(rankwatch, "--waives", "waives.txt", "--count", "10", suite)
    assert (run.status, run.outcomes) == (0, {"moody": "waived"})
    assert [(kind["failures"], kind["waived"]) for kind in run.report["stress"][0]["kinds"]] == [
        (1, True)
    ]
    run = stress(rankwatch, "--waives", "waives.txt", "--until-failure", suite)
    assert (run.status, run.causes, run.report["stress"][0]["rounds"]) == (1, ["abort"], 5)


def test_one_pytest_test_is_repeated_in_fresh_workers(rankwatch: Driver) -> None:
    rankwatch.environment["MOODS"] = "fail:3"
    run = stress(rankwatch, "--until-failure", "--filter", "test_fail", "--", *PYTEST, "moody.py")
    assert (run.status, run.outcomes) == (1, {"moody.py::test_fail": "failed"})
    [kind] = run.report["stress"][0]["kinds"]
    assert (kind["test"], kind["signature"], kind["rounds"]) == ("moody.py::test_fail", "", [3])
    assert len(set((rankwatch.directory / "fail.tries").read_text().split())) == 3


def test_rounds_fill_the_agents_of_a_launcher(rankwatch: Driver) -> None:
    meet = "touch here.$$; until [ $(ls here.* | wc -l) -ge 3 ]; do sleep 0.02; done"
    run = stress(rankwatch, "--count", "6", "--", "sh", "-c", meet, under=["mpirun", "-n", "3"])
    [rates] = run.report["stress"]
    assert (run.status, rates["rounds"], rates["red"]["low"]) == (0, 6, 0)
    assert rates["red"]["high"] == pytest.approx(0.3903, abs=1e-4)


def test_a_time_ends_it(rankwatch: Driver) -> None:
    run = stress(
        rankwatch, "--duration", "0.5s", "--", "bin/gtest_shapes", "--gtest_filter=*.Passes"
    )
    assert (run.status, run.outcomes) == (0, {"Plain.Passes": "passed"})
    assert list(run.file("output").iterdir()) == []


def test_an_interruption_keeps_the_rates(rankwatch: Driver) -> None:
    started = rankwatch.start("stress", "--duration", "1h", "--", SCRIPT)
    starts = rankwatch.directory / "starts"
    started.wait_until(lambda: starts.exists() and starts.stat().st_size > 21, "a crash")
    started.process.send_signal(signal.SIGINT)
    run = started.finish()
    assert run.status == 3
    assert run.report["stress"][0]["red"]["rounds"][0] == 20


def test_what_cannot_run_is_not_repeated(rankwatch: Driver) -> None:
    run = stress(rankwatch, "--until-failure", "--", *PYTEST, "moody.py", "-k", "nothing")
    assert run.status == 3
    assert "selects none" in run.stdout
