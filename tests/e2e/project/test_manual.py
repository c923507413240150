"""The commands that the README, the guide to adoption and --help show, taken from their text."""

import re
from collections.abc import Iterable
from pathlib import Path

import pytest
from driver import REPOSITORY, Driver
from manual import DOCS, README, code_blocks, commands_in, help_section, helps, prose

ADOPTING = DOCS / "adopting.md"

CRASH = "import ctypes\nctypes.string_at(0)\n"
PROJECT = {
    "pytest.ini": "[pytest]\n",
    "tests/test_beam.py": """
import ctypes, os

NIGHTLY = os.getenv("NIGHTLY")

def test_beam_search():
    if not NIGHTLY:
        ctypes.string_at(0)

def test_known_bug():
    assert NIGHTLY
""",
    "tests/comm/test_comm.py": "def test_all_reduce():\n    pass\n",
    "train.py": CRASH,
    "all_reduce_test": "#!/bin/sh\n",
    "suite.yaml": "entries:\n  - command: pytest tests/test_beam.py\n",
    "l0.txt": "tests/test_beam.py TIMEOUT (5)\n",
    "waives.txt": "tests/test_beam.py::test_known_bug SKIP (bug 7)\n",
}

# In that project: the first pattern that a command has, its status, and a pattern of its output.
RESULTS = [
    (r"--help$", 0, "Examples:"),
    (r"--dry-run", 0, "pytest tests/"),
    (r"rankwatch exec .*(tests/comm|all_reduce_test)", 0, r"\A(?!.*rankwatch:)"),
    (r"rankwatch exec", 139, r"cause +segfault"),
    (r"rankwatch stress .*all_reduce_test", 0, r"\b20\b"),
    (r"rankwatch run .*(tests/comm|all_reduce_test)", 0, "1 passed"),
    (r"rankwatch (run|stress)|^ci/test.sh", 1, r"cause +segfault"),
    (r"rankwatch show", 0, "test_beam_search.*segmentation fault"),
    (r"rankwatch polluter", 1, "fails.alone"),
    (r"rankwatch report .*> comment.md", 0, r"\A\Z"),
    (r"rankwatch merge", 1, "1 crashed"),
    (r"rankwatch history", 0, "BROKEN"),
    (r"rankwatch report", 0, "report.html"),
    (r"rankwatch compare .*> comment.md", 1, r"\A\Z"),
    (r"rankwatch compare", 1, "NEW +tests/test_beam.py::test_beam_search"),
    (r"rankwatch waivers", 0, "STILL FAILS"),
    (r"rankwatch doctor", 0, "witness.*trace"),
    (r"rankwatch core", 0, "SIGSEGV"),
]

# What cannot run inside a test, and the file and the words in it that run the same.
RUN_ELSEWHERE = {
    "./dev test": (".ci/run", "./dev test"),
    "./dev package": ("tests/e2e/project/test_packages.py", '"dev", "package"'),
    "pip install build/dist/rankwatch-*.whl": (
        "tests/e2e/project/test_packages.py",
        'glob("*.whl")',
    ),
    "pip install .": ("tests/e2e/project/test_pip_install.py", '"install", "."'),
    "./dev demo": (".ci/run", "./dev demo"),
}


@pytest.fixture
def project(rankwatch: Driver, tmp_path: Path) -> Driver:
    """A user's project, in which one test crashes."""
    rankwatch.directory = tmp_path / "project"
    for folder in ("tests/comm", "ci"):
        (rankwatch.directory / folder).mkdir(parents=True)
    rankwatch.write(PROJECT)
    (rankwatch.directory / "all_reduce_test").chmod(0o755)
    rankwatch.environment["PWD"] = str(rankwatch.directory)
    return rankwatch


def run_nightly(project: Driver) -> None:
    run = project.bare("env", "NIGHTLY=1", "rankwatch", "run", "--out", "nightly", "suite.yaml")
    assert run.status == 0


def follow(project: Driver, commands: Iterable[str]) -> None:
    for command in commands:
        expected = next((result for result in RESULTS if re.search(result[0], command)), None)
        assert expected, f"no test knows what this should do: {command}"
        run = project.bare("sh", "-c", command)
        assert run.status == expected[1], command
        assert re.search(expected[2], run.output, re.DOTALL), command


def test_readme_commands(project: Driver) -> None:
    scripts = code_blocks(README, "sh")
    assert len(scripts) + 2 == len(code_blocks(README)), "only the findings are no scripts"
    assert not re.search(r"^    \S", prose(README), re.MULTILINE), "an indented block is not run"
    commands = commands_in("".join(scripts))
    for command, (file, words) in RUN_ELSEWHERE.items():
        commands.remove(command)
        assert words in (REPOSITORY / file).read_text()
    follow(project, commands)
    for report in ("junit.xml", "report.json", "report.html"):
        assert "test_beam_search" in (project.directory / "results" / report).read_text()


def test_readme_shows_what_the_demo_prints(rankwatch: Driver) -> None:
    def anywhere(text: str) -> str:
        return re.sub(r"on \S+ \(pid \d+|[\d.]+ m?s earlier", "…", text)

    [suite] = re.findall(r"rankwatch run .* (configs/\S+)", (REPOSITORY / "dev").read_text())
    [_, finding] = code_blocks(README, "text")
    assert anywhere(finding) in anywhere(rankwatch.run(REPOSITORY / suite).stdout)


def test_steps_of_adoption(project: Driver) -> None:
    project.write({"suite.yaml": code_blocks(ADOPTING, "yaml")[0]})
    run_nightly(project)
    steps = [block for block in code_blocks(ADOPTING, "sh") if not block.startswith("#!")]
    follow(project, commands_in("".join(steps)))
    assert "test_beam_search" in (project.directory / "comment.md").read_text()


def write_job_script(project: Driver) -> None:
    [script] = (block for block in code_blocks(ADOPTING, "sh") if block.startswith("#!"))
    project.write({"ci/test.sh": script})
    (project.directory / "ci/test.sh").chmod(0o755)


def test_job_script_leaves_what_the_ci_servers_collect(project: Driver) -> None:
    write_job_script(project)
    (project.directory / "results/of-the-last-job").mkdir(parents=True)
    follow(project, ["ci/test.sh"])
    files = code_blocks(ADOPTING, "groovy") + code_blocks(ADOPTING, "yaml")[1:]
    assert all("ci/test.sh" in file for file in files)
    for pattern in re.findall(r"results/[\w.*/]*", "".join(files)):
        found = list(project.directory.glob(pattern.rstrip("/")))
        assert found and all(path.stat().st_mode & 0o004 for path in found), pattern


def test_job_script_that_runs_out_of_time(project: Driver) -> None:

    waits = "import pathlib, signal\ndef test_a():\n  pathlib.Path('in').touch()\n  signal.pause()"
    project.write({"tests/test_beam.py": waits})
    write_job_script(project)
    script = project.directory / "ci/test.sh"
    script.write_text(script.read_text().replace("55m", "8s"))
    run = project.start_bare("ci/test.sh", folder=project.directory / "results").finish()
    assert run.status == 3
    assert "deadline" in (project.directory / "results/junit.xml").read_text()
    project.assert_no_process_left()


def test_examples_of_the_help(project: Driver) -> None:
    run_nightly(project)
    examples = {name: help_section(text, "Examples") for name, text in helps(project).items()}
    for name, lines in examples.items():
        assert any(f"rankwatch {name}" in line for line in lines)
    del examples["core"]
    follow(project, dict.fromkeys(line for lines in examples.values() for line in lines))


@pytest.mark.usefixtures("core_files")
def test_example_of_core(project: Driver) -> None:
    project.bare("prlimit", "--core=unlimited", "python3", "train.py")
    [core] = project.directory.glob("core*")
    core.rename(project.directory / "core.4242")
    follow(project, help_section(project("core", "--help").stdout, "Examples"))
