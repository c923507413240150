"""rankwatch.log tells what every rankwatch process did in a run that went wrong."""

import re

from driver import PYTEST, Driver


def test_agents_and_witnesses_tell_how_a_gang_was_stopped(rankwatch: Driver) -> None:
    script = "[ $RANK = 0 ] || exec bin/die WriteThroughNull; exec sleep 600"
    run = rankwatch.run("--ranks=2", "--", "sh", "-c", script, under=["mpirun", "-n", "2"])
    log = run.file("rankwatch.log").read_text()
    for line in (
        "agent 1: starting the witness of gang 1, worker 2",
        f"gang 1, worker 2: watching pid {run.finding['pid']}, traced",
    ):
        assert line in log
    steps = ("stopping, since a rank has died", "taking every stack", "worker 1: processes to kill")
    assert re.search(".*".join([*steps, "gang 1: ended", "with status 1"]), log, re.DOTALL)
    assert "watching pid" not in run.output


def test_an_error_that_is_passed_over_is_logged_under_exec_too(rankwatch: Driver) -> None:
    rankwatch.environment["RANKWATCH_PY_SPY"] = "/bin/false"
    run = rankwatch.exec("--", *PYTEST, "in_process.py::test_null_write")
    warning = f"[warning] rank 0: py-spy failed on {run.finding['pid']}"
    assert warning in run.file("rankwatch.log").read_text()
    assert "py-spy failed" not in run.output


def test_a_secret_in_a_line_is_masked(rankwatch: Driver) -> None:
    secret = rankwatch.environment["HF_TOKEN"] = "hf_Zq81LmW3xTn59KcVb27Rd"
    rankwatch.write(
        {secret: f"#!{rankwatch.directory}/interpreter\n", "interpreter": "not executable"}
    )
    (rankwatch.directory / secret).chmod(0o755)
    log = rankwatch.run("--", f"./{secret}").file("rankwatch.log").read_text()
    assert re.search("has ended: cannot run .*HF_TOKEN", log)
    assert secret not in log
