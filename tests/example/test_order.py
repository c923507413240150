settings = {}


def test_defaults():
    pass


def test_fp8():
    settings["dtype"] = "fp8"


def test_accuracy():
    if settings:
        raise ValueError("the output differs")
