"""Suites are run from wherever people keep them: odd paths, links and pipes."""

import pytest
from driver import BINARY, PYTHON, Driver, has_frame

WHERE = b"entries: [{name: where, command: touch ran}]\n"


def test_paths_with_spaces_accents_and_quotes(rankwatch: Driver) -> None:
    folder = rankwatch.directory / "Zoë's tests (été)"
    (folder / "mes outils").mkdir(parents=True)
    (folder / "mes outils/python3").symlink_to(PYTHON)
    (folder / "pytest.ini").touch()
    (folder / "test café.py").write_text(
        "import ctypes\ndef test_é(): ctypes.string_at(0)\ndef test_b(): pass\ndef test_c(): 0/0\n"
    )
    (folder / "à voir.txt").write_text("test café.py::test_c SKIP\r\n", encoding="utf-16")
    (folder / "la nuit.yaml").write_text(
        "waives: à voir.txt\r\nentries:\r\n- name: été\r\n  timeout: 1h30m\r\n  command: >\r\n"
        '    "mes outils/python3" -m pytest\r\n    "test café.py"\r\n',
        encoding="utf-8-sig",
    )
    run = rankwatch.run(folder.relative_to(rankwatch.directory) / "la nuit.yaml")
    assert run.report["name"] == "la nuit"
    assert run.outcomes == {
        "test café.py::test_é": "crashed",
        "test café.py::test_b": "passed",
        "test café.py::test_c": "waived",
    }
    assert has_frame(run.finding["python_stack"], "test_é")
    again = rankwatch.bare("sh", "-c", run.finding["reproduce"])
    assert "1 crashed in" in again.stdout


@pytest.mark.parametrize(
    "line", ['"$0" run /dev/stdin', 'cat | "$0" run /dev/stdin', '"$0" run <(cat)']
)
def test_a_pipe_runs_in_the_current_folder(rankwatch: Driver, line: str) -> None:
    assert rankwatch.bare("bash", "-c", line, BINARY, stdin=WHERE).status == 0
    assert (rankwatch.directory / "ran").exists()


def test_a_link_runs_in_its_own_folder(rankwatch: Driver) -> None:
    for name in ("common", "ci"):
        (rankwatch.directory / name).mkdir()
    (rankwatch.directory / "common/suite.yaml").write_bytes(WHERE)
    (rankwatch.directory / "ci/link.yaml").symlink_to("../common/suite.yaml")
    assert rankwatch.run("ci/link.yaml").status == 0
    assert (rankwatch.directory / "ci/ran").exists()


def test_timeout_none_lifts_the_suites_limit(rankwatch: Driver) -> None:
    rankwatch.write({"suite.yaml": "entries: [{name: a, command: sleep 0.5, timeout: 1ms}]"})
    assert rankwatch.run("--timeout", "none", "suite.yaml").outcomes == {"a": "passed"}
