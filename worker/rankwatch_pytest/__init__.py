"""Tells rankwatch's witness what a pytest session is doing.

It runs in the user's own interpreter, so it needs only the standard library, and it starts no
thread and sets no signal handler. This file must load on any Python 3 and any pytest: where the
rest cannot work, it says so and stands aside.

PYTEST_DONT_REWRITE
"""

import os
import sys
from collections.abc import Iterator

import pytest

LEAST_PYTHON = (3, 9)
LEAST_PYTEST = 7

unsupported = ""
try:
    if sys.version_info < LEAST_PYTHON:
        unsupported = "it needs Python 3.9 or later, and this is " + sys.version.split()[0]
    elif int(pytest.__version__.split(".")[0]) < LEAST_PYTEST:
        unsupported = "it needs pytest 7 or later, and this is " + pytest.__version__
    else:
        from . import session
except Exception as error:
    unsupported = "it could not be imported: " + repr(error)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: "pytest.Config") -> "Iterator[None]":
    if unsupported or not getattr(early_config.known_args_namespace, "cov_source", None):
        yield
    else:
        from .whole_coverage import starting

        with starting(early_config):
            yield


# Last, so that pytest has already chosen where faulthandler writes.
@pytest.hookimpl(trylast=True)
def pytest_configure(config: "pytest.Config") -> None:
    path = os.environ.get("RANKWATCH_SOCKET")
    try:
        if path and unsupported:
            stand_aside(path, delegate=hasattr(config, "workerinput"))
        elif path:
            session.follow(config, path)
    except OSError:
        return  # The witness reports an entry whose pytest it never heard from.


def stand_aside(path: str, delegate: bool) -> None:
    """Speaks the witness's protocol without the rest of this package."""
    import json
    import socket

    hello = {"hello": {"session": str(os.getpid()) + ".aside", "delegate": delegate}}
    # A socket's address is short, so the folder is named by a descriptor.
    folder = os.open(os.path.dirname(path), os.O_PATH)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect("/proc/self/fd/" + str(folder) + "/" + os.path.basename(path))
            for message in (hello, {"stoodAside": {"reason": unsupported}}):
                connection.sendall(json.dumps(message).encode() + b"\n")
            connection.recv(1)
    finally:
        os.close(folder)
