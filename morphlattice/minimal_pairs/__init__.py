"""Minimal-pair test suites for language models."""
