"""Each kind of wait, followed to the thread that holds it up."""

from driver import PYTEST, Driver, Json, Run, has_frame

LIMIT = ("--stall-timeout", "1.5s", "--timeout", "10s")


def findings_of(run: Run) -> dict[str, Json]:
    assert set(run.outcomes.values()) == {"timed_out"}
    assert len(run.findings) == len(run.outcomes)
    return {finding["test"].split("::test_")[1]: finding for finding in run.findings}


def test_a_wait_is_followed_to_its_holder(rankwatch: Driver) -> None:
    run = rankwatch.run(*LIMIT, "--", *PYTEST, "waiting.py", "-k", "not own")
    findings = findings_of(run)
    for name, finding in findings.items():
        assert has_frame(finding["where"], "culprit"), name
        first, last = finding["wait_chain"][0], finding["wait_chain"][-1]
        assert (first["who"], last["blamed"], finding["deadlock"]) == ("the test", True, False)
    for name, (words, certain) in {
        "polls_children_at_a_barrier": ("a child", False),
        "polls_a_lock": ("a lock on", True),
        "polls_a_port": ("on which no process of the test listens", False),
        "waits_on_a_socket": ("a socket to pid", True),
        "waits_for_an_inherited_lock": ("a lock on", True),
        "waits_for_a_threaded_server": ("a socket to pid", False),
        "joins_a_thread": ("the end of thread", True),
    }.items():
        link = findings[name]["wait_chain"][0]
        assert words in link["waits_on"] and link["certain"] == certain, name
    assert any("in heartbeat" in group["summary"] for group in findings["awaits_a_task"]["stacks"])
    assert "→ probably waits for pid" in run.stdout and "→ waits for thread" in run.stdout
    assert 'class="chain"' in run.file("report.html").read_text()


def test_a_hang_says_what_bears_on_it(rankwatch: Driver) -> None:
    run = rankwatch.run(*LIMIT, "--", *PYTEST, "waiting.py", "-k", "own")
    findings = findings_of(run)
    told = {name: "\n".join(finding["evidence"]) for name, finding in findings.items()}
    assert "build.baton, which was last changed 2 h" in told["own_stale_file"]
    assert "it waits on a child" in told["own_loop_that_checks_on_an_idle_child"]
    assert "flag" not in told["own_sleep_is_no_poll"]
    assert not (rankwatch.directory / "never made").exists()
    assert "the GIL, which thread" in told["own_deadlock_over_the_gil"]
    assert {name for name in findings if findings[name]["deadlock"]} == {
        name for name in findings if "deadlock" in name
    }
    for words in ("ring has been deleted", "exited with status 0", "had 1 other thread"):
        assert words in told["own_circumstances"]
    assert len({finding["signature"] for finding in run.findings}) == len(findings)


def test_of_two_sleeping_ranks_neither_is_surely_the_cause(rankwatch: Driver) -> None:
    tests = """import os, time
def load(): time.sleep(600)
def test_it():
    if os.environ["RANK"] == "1": load()
    while True: time.sleep(0.1)
"""
    rankwatch.write({"sleepers.py": tests})
    run = rankwatch.run("--ranks", "2", "--timeout", "1s", "--", *PYTEST, "sleepers.py")
    assert "or waited for another rank" in run.findings[0]["summary"]
