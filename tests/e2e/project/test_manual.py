"""The commands that the README, two guides and --help show without their output."""

import re
from collections.abc import Iterable

import pytest
from driver import REPOSITORY, Driver
from manual import DOCS, README, code_blocks, commands_in, enter_example, help_section, helps, prose

GETTING_STARTED = DOCS / "getting-started.md"
CI = DOCS / "ci.md"

# In tests/example: the first pattern that a command has, its status, and a pattern of its output.
RESULTS = [
    (r"--help$", 0, "Examples:"),
    (r"--dry-run", 0, "pytest tests/"),
    (r"--waives", 0, r"[23] waived in"),
    (r"rankwatch exec .*(tests/comm|all_reduce_test)", 0, r"\A(?!.*rankwatch:)"),
    (r"rankwatch exec", 139, r"cause +segfault"),
    (r"rankwatch stress .*all_reduce_test", 0, r"\b20\b"),
    (r"rankwatch run .*(tests/comm|all_reduce_test)", 0, "1 passed"),
    (r"rankwatch (run|stress)|^ci/test.sh", 1, r"cause +segfault"),
    (r"rankwatch show", 0, "segmentation fault.*test_beam_search"),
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
    "./dev demo": (".ci/run", "./dev demo"),
}


@pytest.fixture
def project(rankwatch: Driver) -> Driver:
    """A user's project, in which one test crashes and one fails."""
    return enter_example(rankwatch)


def run_nightly(project: Driver) -> None:
    run = project.bare("env", "FIXED=1", "rankwatch", "run", "--out", "nightly", "suite.yaml")
    assert "CRASHED" not in run.stdout


def follow(project: Driver, commands: Iterable[str]) -> None:
    for command in commands:
        expected = next((result for result in RESULTS if re.search(result[0], command)), None)
        assert expected, f"no test knows what this should do: {command}"
        run = project.bare("sh", "-c", command)
        assert run.status == expected[1], command
        assert re.search(expected[2], run.output, re.DOTALL), command


def test_readme_commands(project: Driver) -> None:
    scripts = code_blocks(README, "sh")
    assert len(scripts) + 1 == len(code_blocks(README)), "only the finding is no script"
    assert not re.search(r"^    \S", prose(README), re.MULTILINE), "an indented block is not run"
    commands = commands_in("".join(scripts))
    for command, (file, words) in RUN_ELSEWHERE.items():
        commands.remove(command)
        assert words in (REPOSITORY / file).read_text()
    follow(project, commands)
    for report in ("junit.xml", "report.json", "report.html"):
        assert "test_beam_search" in (project.directory / "ci-results" / report).read_text()


def test_steps_of_adoption(project: Driver) -> None:
    project.write({"suite.yaml": code_blocks(GETTING_STARTED, "yaml")[0]})
    run_nightly(project)
    commands = commands_in("".join(code_blocks(GETTING_STARTED, "sh")))
    follow(project, [line for line in commands if line.startswith(("rankwatch ", "mpirun "))])
    assert "test_beam_search" in (project.directory / "comment.md").read_text()


def write_job_script(project: Driver) -> None:
    [script] = (block for block in code_blocks(CI, "sh") if block.startswith("#!"))
    (project.directory / "ci").mkdir()
    project.write({"ci/test.sh": script})
    (project.directory / "ci/test.sh").chmod(0o755)


def test_job_script_leaves_what_the_ci_servers_collect(project: Driver) -> None:
    write_job_script(project)
    (project.directory / "results/of-the-last-job").mkdir(parents=True)
    follow(project, ["ci/test.sh"])
    files = code_blocks(CI, "groovy") + code_blocks(CI, "yaml")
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
