"""Tests that use pytest's popular plugins, for a comparison with bare pytest."""

import asyncio
import time
import unittest

import measured
import pytest

tries = []


def test_passes(record_property):
    record_property("tokens_per_s", 1234.5)
    record_property("tokens_per_s", "<again>")
    assert measured.first()


def test_fails():
    raise RuntimeError("CUDA error: an illegal memory access was encountered")


@pytest.mark.skip(reason="no GPU")
def test_skips():
    pass


@pytest.mark.xfail
def test_fails_as_expected():
    raise ValueError


@pytest.mark.asyncio
async def test_awaits():
    await asyncio.sleep(0)


@pytest.mark.timeout(100)
def test_has_a_limit():
    time.sleep(0.01)


@pytest.mark.flaky(reruns=2)
def test_passes_on_a_rerun():
    tries.append("test")
    assert tries.count("test") > 1


@pytest.mark.flaky(reruns=1)
def test_fails_on_every_rerun():
    raise ValueError


def test_subtests_of_the_fixture(subtests):
    for size in (64, 96, 160):
        with subtests.test(size=size):
            assert size % 64 == 0


class TestHeads(unittest.TestCase):
    def test_subtests_of_unittest(self):
        for head in (64, 96, 160):
            with self.subTest(head=head):
                self.assertEqual(head % 64, 0)

    def test_subtest_skips(self):
        for dtype in ("fp16", "fp8"):
            with self.subTest(dtype=dtype):
                if dtype == "fp8":
                    self.skipTest("no fp8")
