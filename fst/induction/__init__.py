"""Aligned pairs as changes and contexts, and their notation."""
