"""Morphs, slots and sound rules, induced from the training rows."""
