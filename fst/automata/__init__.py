"""Building, rescoring and searching FSTs, with no knowledge of rules."""
