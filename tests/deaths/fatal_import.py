"""Kills whoever imports it."""

from native import deaths

deaths.WriteThroughNull()
