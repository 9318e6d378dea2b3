"""Nonce words: scoring them, and comparing the scores with the ratings of speakers."""
