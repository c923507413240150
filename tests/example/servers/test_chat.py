import unittest


class TestChat(unittest.TestCase):
    def test_stream(self):
        pass

    @unittest.skip("needs a GPU")
    def test_tools(self):
        pass


if __name__ == "__main__":
    unittest.main()
