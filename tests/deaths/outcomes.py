"""Every kind of name and result that pytest has, with no death."""

import unittest

import pytest


def test_passes():
    assert "a" < "b"


def test_fails():
    assert "a" > "b", "the alphabet is <broken> & odd"


def test_raises():
    raise KeyError("layer")


def test_raises_system_exit():
    raise SystemExit(4)


@pytest.mark.skip(reason="needs two GPUs")
def test_marked_skip():
    raise AssertionError


def test_skips_itself():
    pytest.skip("no model here")


@pytest.mark.xfail(reason="known")
def test_xfail():
    raise AssertionError


@pytest.mark.parametrize(
    "strict",
    [pytest.param(strict, marks=pytest.mark.xfail(strict=strict)) for strict in (False, True)],
)
def test_xpass(strict):
    assert strict in (False, True)


@pytest.fixture
def broken_setup():
    raise RuntimeError("no device")


def test_setup_error(broken_setup):
    pass


@pytest.fixture
def broken_teardown():
    yield
    raise RuntimeError("device is busy")


def test_teardown_error(broken_teardown):
    pass


@pytest.mark.parametrize("text", ["a b", "a::b", "a/b.py", "[x]", "naïve", '<&">', "a\nb", ""])
def test_odd_id(text):
    assert isinstance(text, str)


class TestOuter:
    def test_method(self):
        assert self is not None

    class TestNested:
        def test_method(self):
            assert self is not None


class Legacy(unittest.TestCase):
    def test_passes(self):
        self.assertLess(1, 2)

    @unittest.expectedFailure
    def test_expected_failure(self):
        self.assertLess(2, 1)
