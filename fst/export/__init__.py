"""FSTs that run without Python."""

EXPORT_SUFFIXES = (".att", ".fst", ".far", ".lexc")
