"""The finite-state engine: symbols, tags, alignment, rules, transducers and lattices."""
