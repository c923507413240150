"""Tells rankwatch's witness what unittest is doing. It has no plugins, so this starts it."""
