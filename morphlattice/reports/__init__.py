"""Showing a grammar to a reader."""
