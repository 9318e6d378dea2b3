"""Checking and completing data."""
