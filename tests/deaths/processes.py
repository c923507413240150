"""Starting processes and waiting for them to get somewhere."""

import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

forking = multiprocessing.get_context("fork")


def start(function, *arguments):
    child = forking.Process(target=function, args=arguments)
    child.start()
    return child


def exit_code(child):
    child.join()
    return child.exitcode


def inner_pytest(*arguments):
    """Runs a pytest whose output is thrown away, and returns its exit status."""
    command = [sys.executable, "-m", "pytest", *arguments]
    return subprocess.run(command, capture_output=True, check=False).returncode


def wait_until(condition):
    while not condition():
        time.sleep(0.005)


def state(pid):
    """The letter that ps shows: S is asleep, Z a zombie."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


def publish(name, text):
    """Writes a file that is never seen half written."""
    Path(f"{name}.part").write_text(text)
    os.rename(f"{name}.part", name)
