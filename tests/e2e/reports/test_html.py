"""report.html, as Chromium shows it."""

import re
import signal
import struct
import subprocess
import zlib
from urllib.parse import urlencode

import pytest
from driver import BINARY, PYTEST, REPOSITORY

MARKUP = "</script><!--<img src=x onerror=alert(1)></title></pre>\"'&amp;{0}\\\u2028]]>"
JENKINS_POLICY = "default-src 'none'; img-src 'self'; style-src 'self'"
LABEL_WIDTH, RIGHT_MARGIN, AXIS_HEIGHT, LANE_HEIGHT = 112, 14, 26, 26


def row_of(page, term, card=".card"):
    terms, definitions = page.texts(f"{card} dt"), page.texts(f"{card} dd")
    return definitions[terms.index(term)]


def search(page, query):
    page.press("/")
    page.type(query)
    return page.texts(".row code")


def is_in_first_screen(page, selector):
    return (
        0 <= page.box(selector)["top"] < page.box(selector)["bottom"] <= page.value("innerHeight")
    )


def test_every_command_writes_the_page(rankwatch):
    def title(run):
        return run.file("report.html").read_text().partition("<title>")[2].partition(":")[0]

    assert title(rankwatch.run("--", "true")) == "Passed"
    assert title(rankwatch.exec("--", "false")) == "Failed"
    assert title(rankwatch.start("stress", "--count", "2", "--", "true").finish()) == "Passed"

    started = rankwatch.start("run", "--", "sh", "-c", "touch begun; sleep 3600")
    started.wait_until((rankwatch.directory / "begun").exists, "the test to begin")
    started.process.send_signal(signal.SIGKILL)
    killed = started.finish()
    assert title(killed) == "Incomplete"
    killed.file("report.html").unlink()
    assert rankwatch("report", killed.folder).status == 0
    assert title(killed) == "Incomplete"


def test_a_run_with_no_test_says_so(rankwatch, page):
    run = rankwatch.run("--", *PYTEST, "outcomes.py", "-k", "no_such_test")
    page.open(run.file("report.html"))
    assert (page.text(".status"), page.texts(".counts span")[0]) == ("Incomplete", "no tests")
    assert page.texts("#problems .summary") == [one["summary"] for one in run.report["problems"]]


def test_a_journal_that_is_cut_gives_a_working_page(rankwatch, page):
    run = rankwatch.run("--", "bin/gtest_deaths", "--gtest_filter=First.*:Dies.OfFault:Last.*")
    [journal] = run.folder.glob("journals/*.journal")
    whole = journal.read_bytes()
    starts = [found.start() for found in re.finditer(b"RWJ\n", whole)]
    for start in starts[:: len(starts) // 6]:
        journal.write_bytes(whole[: start + 14])
        assert rankwatch("report", run.folder).status == 0
        page.open(run.file("report.html"), "#timeline-1")
        assert (page.text(".status"), page.complaints()) == ("Incomplete", [])
        assert "damaged" in page.text("#problems")


def test_markup_stays_text(rankwatch, page):
    source = f"""
import os, pytest

@pytest.mark.parametrize("name", [{MARKUP!r}], ids=str)
class TestMarkup:
    def test_fails(self, name):
        os.write(1, name.encode() + b" needle \\xff " + "\\u202e".encode() + b"\\x1b[31m end")
        pytest.fail(name)

    def test_aborts(self, name):
        os.write(2, name.encode())
        os.abort()
"""
    ini = "[pytest]\ndisable_test_id_escaping_and_forfeit_all_rights_to_community_support = true"
    rankwatch.write({"markup.py": source, "pytest.ini": ini})
    command = [*PYTEST, "markup.py", "-o", f"junit_suite_name={MARKUP}"]
    run = rankwatch.run("--label", f"<b>={MARKUP}", "--", *command)
    fails, aborts = (f"markup.py::TestMarkup::test_{how}[{MARKUP}]" for how in ("fails", "aborts"))
    assert run.outcomes == {fails: "failed", aborts: "crashed"}

    page.open(run.file("report.html"), "#" + urlencode({"test": fails}))
    page.value("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.text(".label") == f"<b>={MARKUP}"
    assert page.text("#findings .subject code") == aborts
    assert page.text("#failures h3") == fails
    assert MARKUP in row_of(page, "Last output")
    assert page.texts(".copyable") == [run.finding["reproduce"], run.finding["waive"]]
    assert page.text(".detail h3") == fails
    assert any(f"{MARKUP} needle \ufffd \ufffd end" in text for text in page.texts(".detail pre"))
    assert search(page, "</script><!--") == [aborts, fails]
    assert search(page, "NEEDLE") == [fails]
    assert page.value("document.querySelectorAll('img, b, script').length") == 2
    assert "\u202e" not in page.value("document.documentElement.textContent")


def test_the_policy_stops_any_other_script_or_request(rankwatch, chromium):
    file = rankwatch.run("--", "true").file("report.html")
    rankwatch.write({"other.js": "window.ran = true"})
    other = (rankwatch.directory / "other.js").as_uri()
    planted = f"<script>window.ran = true</script><script src='{other}'></script><main>"
    file.write_text(file.read_text().replace("<main>", planted))
    chromium.open(file)
    assert chromium.value("window.ran") is None
    assert len(chromium.complaints()) == 2
    assert chromium.texts(".row code") == ["true"]


def test_a_crash_and_a_hang_of_ranks(rankwatch, page):
    suite = f"""
entries:
  - name: ranks
    command: {" ".join(PYTEST)} mpi_ranks.py -k 'rank_faults or is_late'
    ranks: 3
    wireup: mpi
    overrides: [{{match: "*is_late", timeout: 2s}}]
"""
    rankwatch.write({"suite.yaml": suite})
    run = rankwatch.run("suite.yaml")
    assert run.causes == ["segfault", "hang"]

    page.open(run.file("report.html"))
    assert page.text("#finding-1 h3") == "Segmentation fault in WriteThroughNull SIGSEGV"
    assert page.text("#finding-1 .summary") == run.findings[0]["summary"]
    assert "ranks 0,2 were ended while waiting" in row_of(page, "Then", "#finding-1")
    assert page.text("#finding-1 .tree .cause").startswith(f"rank 1 pid {run.findings[0]['pid']}")
    assert len(page.texts("#finding-1 .tree .consequence")) == 2
    assert is_in_first_screen(page, "#finding-1 .actions")
    assert page.text("#timeline .hint").startswith("3 lanes")

    page.click("#finding-1 .actions button")
    assert page.texts("#finding-1 .actions button")[0] == "Copied"
    assert page.value("String(getSelection())").strip() == run.findings[0]["reproduce"]

    page.click(".overview a[href='#finding-2']")
    assert is_in_first_screen(page, "#finding-2 .groups")
    assert page.text("#finding-2 .blamed h4") == "rank 2 in read_dataset blamed"
    assert page.texts("#finding-2 .group h4")[1] == "ranks 0-1 in MPI_Barrier"
    page.click("#finding-2 .links a[href^='#test=']")
    assert page.text(".detail h3") == "mpi_ranks.py::test_rank_is_late"


def test_an_oom_is_drawn_against_the_limit(rankwatch, small_cgroup, page):
    run = rankwatch.run("--", *PYTEST, "descendants.py::test_child_outgrows_cgroup")
    page.open(run.file("report.html"))
    assert page.text(".card h3") == "Out of host memory SIGKILL"
    assert page.text("aside text.limit") == "cgroup limit: 64 MiB"
    assert is_in_first_screen(page, "aside .chart")
    assert "dd if=/dev/zero" in page.text(".tree li li .cause")


def write_run(folder, events):
    """A run folder with `events`, pairs of a time in microseconds and an Event in text format."""
    (folder / "journals").mkdir()
    (folder / "list.proto").write_text(
        'syntax = "proto3"; import "proto/journal.proto";'
        "message List { repeated rankwatch.pb.Event event = 1; }"
    )
    text = "".join(f"event {{time_ns: {10**18 + time * 1000} {event}}}" for time, event in events)
    encode = ["protoc", f"-I{REPOSITORY}", f"-I{folder}", "--encode=List", "list.proto"]
    encoded = subprocess.run(encode, input=text.encode(), capture_output=True, check=True).stdout
    with (folder / "journals/run-0001.journal").open("wb") as journal:
        at = 0
        while at < len(encoded):
            size, shift, at = 0, 0, at + 1  # After the field's tag comes its size, 7 bits a byte.
            while not shift or encoded[at - 1] & 0x80:
                size, shift, at = size | (encoded[at] & 0x7F) << shift, shift + 7, at + 1
            payload, at = encoded[at : at + size], at + size
            journal.write(b"RWJ\n" + struct.pack("<II", size, zlib.crc32(payload)) + payload)
    subprocess.run([BINARY, "report", folder], capture_output=True, check=True)
    return folder / "report.html"


def many_tests(count):
    """Tests of 1 ms each, of which one fails."""
    yield 0, "run_started {plan {entries {name: 'many' framework: pytest}}}"
    yield 0, "gang: 1 gang_started {entry: 'many' ranks: 1}"
    yield 0, "gang: 1 worker: 1 worker_started {host: 'dgx-0' pid: 7}"
    for number in range(count):
        test = f"tests: 'test_{number // 1000}.py::test_case[{number}]'"
        time, who, result = number * 1000, "gang: 1 worker: 1", "duration_s: 0.001"
        yield time, f"{who} test_started {{{test}}}"
        if number == 76_543:
            yield time, f"{who} test_failed {{{test} message: 'assert False'}}"
            result += r" result: FAILED output: 'one\nwatchdog barked'"
        yield time, f"{who} test_finished {{{test} {result}}}"
    yield count * 1000, "gang: 1 gang_ended {}"
    yield count * 1000, "run_finished {}"


def many_ranks(count, culprit):
    """Ten seconds, in the fifth of which one rank faults. The others abort in the sixth."""
    yield 0, "run_started {plan {entries {name: 'wide' command: 'pytest' framework: pytest}}}"
    yield 0, f"gang: 1 gang_started {{entry: 'wide' ranks: {count}}}"
    for rank in range(count):
        who = f"gang: 1 worker: {rank + 1}"
        yield 0, f"{who} worker_started {{rank: {rank} host: 'dgx-{rank // 8}' pid: {rank + 100}}}"
        yield 10**6, f"{who} test_started {{tests: 'test_allreduce'}}"
        time, how = 6, "name: 'SIGABRT' origin: RAISED"
        if rank == culprit:
            time, how = 5, "name: 'SIGSEGV' origin: FAULT"
        where = "whereabouts {tests: 'test_allreduce' role: TEST_PROCESS in_session: true}"
        process = f"process {{pid: {rank + 100} {where}}}"
        yield time * 10**6, f"{who} ending {{traced: true signal {{{how}}} {process}}}"
        yield 7 * 10**6, f"{who} worker_ended {{}}"
    yield 10**7, "gang: 1 gang_ended {}"
    yield 10**7, "run_finished {}"


@pytest.fixture(scope="module")
def wide_run(tmp_path_factory):
    return write_run(tmp_path_factory.mktemp("wide"), many_ranks(4096, culprit=3000))


def spot_on_timeline(page, share, lane):
    page.value("document.querySelector('.lanes').scrollIntoView({block: 'center'})")
    page.settle()
    box = page.box("canvas")
    x = LABEL_WIDTH + share * (box["width"] - LABEL_WIDTH - RIGHT_MARGIN)
    return box["x"] + x, box["y"] + AXIS_HEIGHT + (lane + 0.5) * LANE_HEIGHT


def count_of_elements(page):
    return page.value("document.querySelectorAll('*').length")


def test_a_hundred_thousand_tests(tmp_path, page):
    file = write_run(tmp_path, many_tests(100_000))
    failed = "test_76.py::test_case[76543]"
    assert file.stat().st_size < 5_000_000
    page.open(file)
    assert page.texts(".row code")[0] == failed
    assert count_of_elements(page) < 1000

    page.point_at(*spot_on_timeline(page, 0.76543, lane=0))
    assert page.texts(".tooltip div")[:2] == [failed, "failed, 1 ms"]

    page.click("#tests button.passed")
    assert page.text("#tests .hint") == "99999 of 100000 shown"
    page.click(".rows")
    page.press("End")
    assert page.text(".row[aria-selected=true] code") == "test_99.py::test_case[99999]"
    assert count_of_elements(page) < 1000
    assert search(page, "watchdog") == []
    page.click("#tests button.passed")
    assert search(page, "test_7 Watchdog") == [failed]
    assert page.text(".row .gist") == "watchdog barked"
    page.press("Enter")
    assert page.texts(".detail mark") == ["watchdog"]
    assert page.value("location.hash") == "#" + urlencode({"test": failed})

    page.value("location.hash = '#test=test_50.py::test_case[50000]'")
    page.settle()
    assert is_in_first_screen(page, ".row[aria-selected=true]")
    assert page.text(".detail h3") == "test_50.py::test_case[50000]"


def test_four_thousand_ranks(wide_run, page):
    page.open(wide_run)
    assert count_of_elements(page) < 1000
    assert page.text("#timeline .hint").startswith("3 lanes, 0 to 10 s.")
    page.point_at(*spot_on_timeline(page, 0.6, lane=2))
    assert page.texts(".tooltip div")[0] == "1 s after: Segmentation fault"
    assert page.texts(".tooltip div")[-1] == "and 1092 more"
    page.click_at(*spot_on_timeline(page, 0.5, lane=1))
    assert page.text(".card:target .summary").startswith("rank 3000 on dgx-375")

    page.click("#timeline button[aria-pressed]")
    page.point_at(*spot_on_timeline(page, 0.3, lane=9))
    assert page.texts(".tooltip div")[-1] == "rank 3000 on dgx-375, entry wide"
    page.value("document.querySelector('.lanes').focus()")
    page.press("+", "ArrowRight")
    assert page.text("#timeline .hint").startswith("4096 lanes, 3.5 s to 8.5 s.")


def test_light_dark_and_narrow(wide_run, page):
    def is_dark():
        colour = page.value("getComputedStyle(document.body).backgroundColor")
        return int(colour[4:].partition(",")[0]) < 128

    page.open(wide_run)
    assert not is_dark()
    page.open(wide_run, "#test=test_allreduce", width=360, dark=True)
    assert is_dark()
    page.click("nav button")
    assert not is_dark()
    page.value("document.querySelectorAll('details').forEach(fold => fold.open = true)")
    assert page.value("document.documentElement.scrollWidth") <= 360


def test_reads_where_scripts_and_styles_are_blocked(wide_run, tmp_path, chromium):
    policy = f'<head><meta http-equiv="Content-Security-Policy" content="{JENKINS_POLICY}">'
    (tmp_path / "served.html").write_text(wide_run.read_text().replace("<head>", policy))
    chromium.open(tmp_path / "served.html")
    assert chromium.texts("canvas, button") == []
    assert chromium.text(".card h3") == "Segmentation fault SIGSEGV"
    assert is_in_first_screen(chromium, ".card .actions")
    assert chromium.texts("#tests td")[:2] == ["crashed", "test_allreduce"]
    assert "needs scripts" in chromium.text("#timeline")
    assert '"texts"' not in chromium.value("document.body.innerText")
