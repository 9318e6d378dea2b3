"""Rewriting sentences in another grammatical gender."""
