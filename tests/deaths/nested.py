"""A test that runs rankwatch, for running under rankwatch."""

import subprocess
import sys


def test_runs_rankwatch():
    command = ["rankwatch", "run", "--out", "inner", "--", sys.executable, "-m", "pytest"]
    assert subprocess.call([*command, "neighbours.py"]) == 0
