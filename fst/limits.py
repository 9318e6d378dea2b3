"""Sizes past which input is refused. Each lies well above anything in the SIGMORPHON data."""

MAX_WORD_LENGTH = 256
MAX_ALPHABET = 10_000
MAX_TAGS = 50_000
MAX_TAG_LENGTH = 512
MAX_TAG_DEPTH = 8
MAX_NBEST = 1_000
MAX_UNSEEN_RUNS = 24
