from pathlib import Path


def test_download():
    if not Path("tried").exists():
        Path("tried").touch()
        raise OSError("429 Too Many Requests")
