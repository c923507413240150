"""Tells rankwatch's witness what a pytest session is doing.

This file must load on any Python 3 and any pytest: where the rest cannot work, it says so and
stands aside.

PYTEST_DONT_REWRITE
"""

import os
from collections.abc import Iterator

import pytest
from rankwatch_session import stand_aside, why_python_is_unsupported

LEAST_PYTEST = 7

unsupported = why_python_is_unsupported()
try:
    if not unsupported and int(pytest.__version__.split(".")[0]) < LEAST_PYTEST:
        unsupported = "it needs pytest 7 or later, and this is " + pytest.__version__
    if not unsupported:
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
            stand_aside(path, unsupported, delegate=hasattr(config, "workerinput"))
        elif path:
            session.follow(config, path)
    except OSError:
        return  # The witness reports an entry whose pytest it never heard from.
