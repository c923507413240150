"""Follows configs/ci/github-workflow.yml, with folders in the place of GitHub's stores."""

import shutil
from pathlib import Path

import yaml
from driver import REPOSITORY, Driver
from launchers import NO_PLUGINS

EXAMPLE = REPOSITORY / "configs/ci"
UNIT = """import ctypes, os
def test_known(): assert False
def test_sound(): pass
def test_sampler():
    if "BUG" in os.environ:
        ctypes.string_at(0)
"""
SERVER = (
    "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): pass\nunittest.main()"
)


class Workflow:
    def __init__(self, rankwatch: Driver, root: Path) -> None:
        self.rankwatch, self.root, self.number = rankwatch, root, 0
        self.jobs = yaml.safe_load((EXAMPLE / "github-workflow.yml").read_text())["jobs"]

    def run(self, event: str, lost_shard: int = 0, **variables: str) -> tuple[bool, str]:
        """Whether its last job passed, and that job's summary and output."""
        self.number += 1
        self.event, self.folder = event, self.root / f"run-{self.number}"
        self.folder.mkdir()
        summary = self.folder / "summary"
        variables |= {"GITHUB_SHA": f"c{self.number}", "GITHUB_RUN_NUMBER": str(self.number)}
        variables |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": str(summary)}
        for name, job in self.jobs.items():
            for shard in job.get("strategy", {}).get("matrix", {}).get("shard", [None]):
                if shard != lost_shard:
                    passed, output = self.run_job(name, shard, variables)
        return passed, summary.read_text() + output

    def run_job(self, name: str, shard: int | None, variables: dict[str, str]) -> tuple[bool, str]:
        job = yaml.safe_load(
            yaml.dump(self.jobs[name], width=999).replace("${{ matrix.shard }}", str(shard))
        )
        work = self.rankwatch.directory = self.root / "workspace"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        words = [f"{key}={value}" for key, value in (variables | job.get("env", {})).items()]
        output = ""
        for step in job["steps"]:
            if "event_name" in step.get("if", "") and self.event not in step["if"]:
                continue
            if "uses" in step:
                self.use(step["uses"].removeprefix("actions/").split("@")[0], step.get("with", {}))
                continue
            done = self.rankwatch.bare("env", *words, "bash", "-ec", step["run"])
            output += done.output
            if done.status != 0:
                return False, output
        return True, output

    def use(self, action: str, given: dict[str, str]) -> None:
        work, path = self.rankwatch.directory, given.get("path", "").split("\n")[0]
        artifact = self.folder / "artifacts" / given.get("name", "")
        source, target = {
            "checkout": (self.root / "repository", work),
            "cache/restore": (self.root / "cache", work / path),
            "cache/save": (work / path, self.root / "cache"),
            "upload-artifact": (work / path, artifact),
            "download-artifact": (artifact, work / path),
        }[action]
        # GitHub leaves hidden files out of an artifact.
        hidden = shutil.ignore_patterns(".*") if action == "upload-artifact" else None
        if source.exists():
            shutil.copytree(source, target, ignore=hidden, dirs_exist_ok=True)


def test_nights_and_pull_requests(rankwatch: Driver, tmp_path: Path) -> None:
    repository = rankwatch.directory = tmp_path / "repository"
    for folder in ("ci", "tests/unit", "tests/servers"):
        (repository / folder).mkdir(parents=True)
    rankwatch.write({"tests/unit/test_unit.py": UNIT, "tests/servers/test_a.py": SERVER})
    for file in (EXAMPLE / "suite.yaml", EXAMPLE.parent / "infrastructure.yaml"):
        shutil.copy(file, repository / "ci")
    rankwatch.environment |= NO_PLUGINS
    workflow = Workflow(rankwatch, tmp_path)

    assert not workflow.run("pull_request")[0], "with no baseline the known failure is new"
    assert workflow.run("schedule")[0]
    assert workflow.run("pull_request")[0]
    passed, text = workflow.run("pull_request", lost_shard=2)
    assert not passed and "shard 2/2 is missing" in text
    passed, text = workflow.run("pull_request", BUG="1")
    assert not passed and "1 new failure" in text and "not seen before" in text
    assert "::error file=tests/unit/test_unit.py,line=6" in text
    passed, text = workflow.run("schedule", BUG="1")
    assert passed and "2 runs: 2 broken, 2 passing" in text
    assert "test_sampler" in (tmp_path / "cache/history.html").read_text()
