"""Whatever a worker says or prints, and however much, its results come through."""

import os

import pytest
from driver import PROGRAMS, PYTEST, PYTHON, Driver, Run, words_of

ODD_NAMES = PROGRAMS.parent / "listener/odd_names"


def run_pytest(rankwatch: Driver, source: str, *options: str) -> Run:
    imports = "import logging, os, pytest, signal, sys\n"
    rankwatch.write({"test_it.py": imports + source})
    return rankwatch.run(*options, "--", *PYTEST, "-q", "--tb=line", "test_it.py")


def results(run: Run) -> dict[str, dict]:
    return {test["id"].partition("::")[2] or test["id"]: test for test in run.report["tests"]}


def test_any_character_in_pytest_ids_and_messages(rankwatch: Driver) -> None:
    (rankwatch.directory / "odd").mkdir()
    rankwatch.write(
        {
            "odd/pytest.ini": "[pytest]\n"
            "disable_test_id_escaping_and_forfeit_all_rights_to_community_support = true\n",
            "odd/test_a.py": r"""
import os, pytest
@pytest.mark.parametrize("way", ["passes", "dies", "fails"])
@pytest.mark.parametrize("text", ["a\0b", "a\nb\udcff\uffff"])
def test_it(text, way):
    os.write(1, bytes(range(256)))
    if way == "dies": os.abort()
    if way == "fails": raise ValueError(text + "\ud800")
""",
            os.fsdecode(b"odd/test_b\xff.py"): "def test_it(): pass\n",
        }
    )
    run = rankwatch.run("--", *PYTEST, "odd")
    texts = ["a\0b", "a\nb\\udcff\uffff"]
    ways = {"passes": "passed", "dies": "crashed", "fails": "failed"}
    assert run.outcomes == {
        **{f"test_a.py::test_it[{t}-{way}]": ways[way] for t in texts for way in ways},
        "test_b\\udcff.py::test_it": "passed",
    }
    for text in texts:
        assert results(run)[f"test_it[{text}-fails]"]["message"] == f"ValueError: {text}\\ud800"
    assert len(run.junit) == 7


def test_long_ids_stay_apart(rankwatch: Driver) -> None:
    source = """
@pytest.mark.parametrize("way", ["dies", "fails", "passes"], ids=lambda m: m.center(1 << 18, "x"))
def test_it(way):
    if way == "dies": os.abort()
    assert way == "passes"
"""
    run = run_pytest(rankwatch, source)
    assert list(run.outcomes.values()) == ["crashed", "failed", "passed"]
    for test in run.outcomes:
        assert test.startswith("test_it.py::test_it[xxx")
        assert "[the rest is left out]" in test
        assert len(test) < 66_000


def test_long_texts_are_cut_with_a_mark(rankwatch: Driver) -> None:
    source = """
def test_fails():
    print("é" * (5 << 20), "the end")
    pytest.fail("the start" + "x" * (1 << 20), pytrace=False)

@pytest.fixture
def dies_in_teardown():
    yield
    os.abort()

def test_dies(dies_in_teardown):
    os.write(1, b"x" * (20 << 20))
    os.system("exit 1")  # At such an end the witness reads the capture so far.
    print("the last words")
"""
    run = run_pytest(rankwatch, source)
    failed = results(run)["test_fails"]
    assert "the start" in failed["message"]
    assert failed["message"].endswith("x [the rest is left out]")
    assert " earlier bytes left out]\nxxx" in failed["details"][:60]
    assert " earlier bytes left out]\nééé" in failed["output"][:60]
    assert failed["output"].endswith("the end\n")
    words = run.finding["last_output"]
    assert words.startswith("[earlier output left out]\nxxx")
    assert "the last words" in words


def test_an_endless_line_on_the_socket_loses_no_result(rankwatch: Driver) -> None:
    source = """
def test_scribbles():
    for _ in range(130): os.write(200, bytes(1 << 20))
    assert False

def test_scribbles_a_little(): os.write(200, b'{"start": "')
"""
    run = run_pytest(rankwatch, source)
    assert (run.status, list(run.outcomes.values())) == (1, ["failed", "passed"])
    logs = [log.read_text() for log in run.file("output").glob("*.log")]
    assert "".join(logs).count("passed over a line") == 1


def test_a_handler_that_raises_within_a_message_loses_no_result(rankwatch: Driver) -> None:
    source = """
@pytest.mark.parametrize("number", range(8))
def test_it(number):
    rung = []
    def ring(*_):
        rung.append(TimeoutError("rang"))
        raise rung[0]
    signal.signal(signal.SIGALRM, ring)
    signal.setitimer(signal.ITIMER_REAL, 0.02)
    while not rung: logging.warning("\\0" * 60_000)
    raise rung[0]  # pytest's handler for the log file swallows what is raised inside it.
"""
    run = run_pytest(rankwatch, source)
    assert [test["message"] for test in run.report["tests"]] == ["TimeoutError: rang"] * 8


def test_a_handler_that_raises_again_and_again_loses_no_result(rankwatch: Driver) -> None:
    test = """
import contextlib, logging, signal

class Tick(Exception):
    pass

def test_ticks():
    armed = False
    def ring(*_):
        nonlocal armed
        armed = False
        raise Tick
    signal.signal(signal.SIGALRM, ring)
    for turn in range(300):
        with contextlib.suppress(Tick):
            armed = True
            signal.setitimer(signal.ITIMER_REAL, 0.0002 + turn % 7 * 0.00005)
            while armed:
                logging.getLogger("work").warning("going on")

def test_after():
    pass
"""
    rankwatch.write({"ticks.py": test})
    run = rankwatch.run("--", *PYTEST, "ticks.py")
    assert (run.status, list(run.outcomes.values())) == (0, ["passed"] * 2)


def test_a_long_list_is_resumed_while_signals_arrive(rankwatch: Driver) -> None:
    timer = """import signal
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
def pytest_sessionstart(): signal.setitimer(signal.ITIMER_REAL, 0)
"""
    rankwatch.write({"conftest.py": timer})
    source = """
@pytest.mark.parametrize("number", range(100), ids=lambda n: f"{n % 10}-{n}".ljust(30_000, "x"))
def test_it(number):
    if number == 90: os.abort()
"""
    run = run_pytest(rankwatch, source, "--filter", "[0-")
    assert list(run.outcomes.values()) == ["passed"] * 9 + ["crashed"]
    run = run_pytest(rankwatch, source)
    assert list(run.outcomes.values()) == ["passed"] * 90 + ["crashed"] + ["passed"] * 9


@pytest.mark.parametrize("wrapper", [(), ("env",)], ids=["listener", "stock"])
def test_any_character_in_gtest_names_and_messages(rankwatch: Driver, wrapper: tuple[str]) -> None:
    run = rankwatch.run("--framework", "gtest", "--", *wrapper, ODD_NAMES)
    assert run.outcomes == {
        "An odd suite.[31mred ": "passed",
        "An odd suite.dies \ufffd": "crashed",
        "An odd suite.model-7b: fp8, <tp=2>": "passed",
        "An odd suite.two\nlines": "failed",
        "An odd suite.two\nmore": "passed",
        "An odd suite.caf\ufffd*": "passed",
    }
    message = results(run)["An odd suite.two\nlines"]["message"]
    assert "nul\\0, \ufffd" in message
    assert message.endswith("x [the rest is left out]")


def test_a_long_gtest_name_is_refused(rankwatch: Driver) -> None:
    rankwatch.environment["LONG_NAME"] = "1"
    run = rankwatch.run("--", ODD_NAMES)
    assert (run.status, run.outcomes) == (3, {})
    assert "the limit for GoogleTest is 32 KiB" in run.output


def in_temporary_folder(rankwatch: Driver, options: str) -> tuple[str, ...]:
    (rankwatch.directory / "small").mkdir(exist_ok=True)
    script = f'mount -t tmpfs -o {options} tmpfs small && TMPDIR="$PWD/small" exec "$@"'
    return ("unshare", "--map-root-user", "--mount", "sh", "-c", script, "sh")


@pytest.mark.usefixtures("mount_namespace")
@pytest.mark.parametrize("options", ["size=8k", "nr_inodes=3", "ro"])
def test_a_temporary_folder_without_room_is_named(rankwatch: Driver, options: str) -> None:
    under = in_temporary_folder(rankwatch, options)
    for run in rankwatch.run("--", "true", under=under), rankwatch.exec("--", "true", under=under):
        assert run.status != 0
        assert f"{rankwatch.directory}/small: " in run.output
        assert ("Read-only" if options == "ro" else "No space left") in run.output


@pytest.mark.usefixtures("mount_namespace")
def test_a_temporary_folder_that_fills_up_harms_no_test(rankwatch: Driver) -> None:
    source = """
import os, rankwatch_recorder as recorder
def test_fills_and_records():
    os.system('cat /dev/zero > "$TMPDIR/filling"')
    assert recorder.recording()
    with recorder.Communicator(1, 0, 1) as world:
        for _ in range(3000):
            with world.collective("AllReduce"): pass
def test_dies(): os.abort()
"""
    rankwatch.write({"test_it.py": source})
    under = in_temporary_folder(rankwatch, "size=1m")
    run = rankwatch.run("--witness", "passive", "--", *PYTEST, "test_it.py", under=under)
    assert list(run.outcomes.values()) == ["passed", "crashed"]
    assert "small is full" in words_of(run.finding)


def test_an_endless_line_of_output_keeps_its_end(rankwatch: Driver) -> None:
    program = """import os
log = os.open(os.path.dirname(os.environ["RANKWATCH_SOCKET"]) + "/nccl.log", os.O_WRONLY)
for _ in range(8):
    os.write(1, b"\\xff" * (1 << 20))
    os.write(log, bytes(1 << 20))
os.write(log, b"\\nvm:%d:1 [0] init.cc:1 NCCL WARN still heard\\n" % os.getpid())
os.write(1, b"the end")
os.abort()
"""
    finding = rankwatch.run("--", PYTHON, "-c", program).finding
    assert finding["last_output"].startswith("[earlier output left out]\n\ufffd")
    assert finding["last_output"].endswith("\ufffdthe end")
    assert "still heard" in finding["nccl_warnings"][0]["text"]
