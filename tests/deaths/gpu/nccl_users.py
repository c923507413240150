"""Tests that misuse the NCCL which NCCL_LIBRARY names, through ctypes, and drop its error codes.

NCCL refuses a null communicator without needing a GPU, and warns "CommCount : comm argument is
NULL". Each test uses a function of its own, so its warning can be told from the others'.
"""

import ctypes
import os
import subprocess
import sys
from pathlib import Path

import pytest


def misuse(function, variable="NCCL_LIBRARY"):
    return getattr(ctypes.CDLL(os.environ[variable]), f"nccl{function}")(None, None)


def child(function, prelude="pass", **options):
    program = f"{prelude}; import ctypes, sys; ctypes.CDLL(sys.argv[1]).nccl{function}(None, None)"
    command = [sys.executable, "-S", "-c", program, os.environ["NCCL_LIBRARY"]]
    return subprocess.run(command, check=True, **options)


def supports_gin():
    """The probe of a real incident: it takes an error for the answer no."""
    properties = ctypes.create_string_buffer(128)
    ctypes.CDLL(os.environ["NCCL_LIBRARY"]).ncclCommQueryProperties(None, properties)
    return properties[36] != b"\0"


def test_probe():
    try:
        assert supports_gin(), "no GIN"
    except RuntimeError as error:
        if "not supported" in str(error):
            pytest.skip("no GIN here")


def test_probe_again():
    test_probe()


@pytest.mark.parametrize("turn", range(40))
def test_alternates(turn):
    if turn % 4 == 0:
        misuse("CommCount")
    if turn % 4 == 2:
        for _ in range(3):
            misuse("CommUserRank")
        misuse("CommCuDevice")
    assert turn % 4 in (0, 3)


def test_quiet_and_healthy(capfd):
    assert "NCCL_DEBUG" not in os.environ
    misuse("CommCount")
    ctypes.CDLL(None).fflush(None)
    assert capfd.readouterr() == ("", "")


def test_child():
    child("CommCount", capture_output=True)
    raise ValueError


def test_child_with_its_own_level():
    for level, expected in (("INFO", "NCCL INFO"), ("WARN", "NCCL WARN CommCount")):
        environment = os.environ | {"NCCL_DEBUG": level}
        assert expected in child("CommCount", env=environment, capture_output=True).stdout.decode()
    with open("child.out", "wb") as file:
        prelude = "import os; os.environ.setdefault('NCCL_DEBUG', 'WARN')"
        child("CommUserRank", prelude, env=dict(os.environ), stdout=file)
    assert "NCCL WARN CommUserRank" in Path("child.out").read_text()
    raise ValueError("all was seen")


def test_child_with_its_own_file():
    child("CommCount", env=os.environ | {"NCCL_DEBUG": "WARN", "NCCL_DEBUG_FILE": "own.%p.log"})
    raise ValueError


def test_reads_its_own_log(monkeypatch, capfd):
    monkeypatch.setenv("NCCL_DEBUG", "WARN")
    for _ in range(20):
        misuse("CommCount")
        ctypes.CDLL(None).fflush(None)
        assert capfd.readouterr().out.count("NCCL WARN") == 1


def test_child_is_not_diverted():
    prelude = "import os; assert 'NCCL_DEBUG_FILE' not in os.environ; "
    prelude += "assert 'DEBUG' not in open(os.environ['NCCL_CONF_FILE']).read()"
    environment = os.environ | {"NCCL_DEBUG": "WARN"}
    assert b"NCCL WARN" in child("CommCount", prelude, env=environment, capture_output=True).stdout


def test_own_configuration_file(monkeypatch, tmp_path):
    (tmp_path / "conf").write_text(f"NCCL_DEBUG=INFO\nNCCL_DEBUG_FILE={tmp_path}/log\n")
    monkeypatch.setenv("NCCL_CONF_FILE", str(tmp_path / "conf"))
    child("GetUniqueId")
    assert "NCCL INFO" in (tmp_path / "log").read_text()


def test_forks():
    if os.fork() == 0:
        misuse("CommUserRank")
        os._exit(0)
    os.wait()
    if os.fork() == 0:
        os._exit(0)
    os.wait()
    raise ValueError


def test_two_copies():
    for variable in ("NCCL_LIBRARY", "OTHER_NCCL_LIBRARY"):
        misuse("CommCount", variable)
    raise ValueError


def test_inner_pytest():
    tests = ["test_alternates[0]", "test_alternates[2]"]
    command = [sys.executable, "-m", "pytest", *(f"{__file__}::{test}" for test in tests)]
    assert subprocess.call(command) == 0, "failure reported in unittests"


def test_ranks():
    if os.environ["RANK"] == "1":
        misuse("CommCount")
    else:
        raise ValueError
