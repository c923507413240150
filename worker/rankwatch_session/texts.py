"""A test's texts as the witness takes them: valid Unicode, of a bounded size, with cuts marked."""

from __future__ import annotations

LONGEST_TEXT = 1 << 16
LONGEST_MESSAGE = 4000


def _encode(text: str) -> bytes:
    """Spells out lone surrogates, which JSON readers refuse."""
    return text.encode(errors="backslashreplace")


def head(value: object, most: int = LONGEST_TEXT) -> str:
    """Returns the first `most` characters."""
    text = str(value)
    if len(text) <= most and text.isascii():
        return text
    return _encode(text[:most]).decode() + (" [the rest is left out]" if len(text) > most else "")


def tail(text: str, most: int = LONGEST_TEXT) -> str:
    """Returns the last `most` bytes. The witness reads the number in the mark."""
    kept = _encode(text[-most:])[-most:].decode(errors="ignore")
    size = sum(len(_encode(text[at : at + most])) for at in range(0, len(text), most))
    if size <= most:
        return kept
    return f"[{size - len(kept.encode())} earlier bytes left out]\n{kept}"


def identifier(text: str) -> str:
    """Returns the start of a long id with a digest of the whole, so that ids stay apart."""
    if len(text) <= LONGEST_TEXT:
        return text if text.isascii() else _encode(text).decode()
    from hashlib import sha256  # Too slow to import for every session.

    return f"{head(text)} {sha256(_encode(text)).hexdigest()[:16]}"
