"""A unittest script. DIE names the step at which it crashes."""

import ctypes
import os
import subprocess
import sys
import unittest


def step(name):
    with open("steps", "a") as steps:
        print(name, file=steps)
    if name in os.environ.get("DIE", "").split():
        ctypes.string_at(0)


def setUpModule():
    step("setUpModule")


def tearDownModule():
    step("tearDownModule")


class A(unittest.TestCase):
    def test_passes(self):
        print("words of another test")
        step("A.test_passes")

    def test_fails(self):
        print("words of its own")
        self.assertGreater(0.61, 0.65)

    def test_subtests(self):
        for size in (1, 2, 3):
            with self.subTest(size=size):
                self.assertEqual(size, 2)

    def test_subtest_skips(self):
        with self.subTest():
            self.skipTest("only this part")
        with self.subTest():
            pass

    def test_only_subtest_skips(self):
        with self.subTest():
            self.skipTest("no GPU")

    @unittest.skip("no fp8")
    def test_skipped(self):
        pass

    @unittest.expectedFailure
    def test_known_to_fail(self):
        self.fail()

    @unittest.expectedFailure
    def test_wrongly_known_to_fail(self):
        pass


class BrokenSetUp(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise RuntimeError("no server")

    def test_one(self):
        pass

    def test_two(self):
        pass


class SkippedSetUp(BrokenSetUp):
    @classmethod
    def setUpClass(cls):
        raise unittest.SkipTest("no GPU")


class WithServer(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        step("setUpClass")
        cls.server = subprocess.Popen([sys.executable, "-Sc", "input()"], stdin=subprocess.PIPE)

    @classmethod
    def tearDownClass(cls):
        step("tearDownClass")
        cls.server.communicate(b"\n")

    def test_one(self):
        step("WithServer.test_one")

    def test_two(self):
        step("WithServer.test_two")


step("import")
if __name__ == "__main__":
    step("main")
    unittest.main()
