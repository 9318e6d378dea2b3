"""Weighted rules as FSTs."""
