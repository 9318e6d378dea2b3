"""From a lemma and tag to a lattice of forms, and the training of its weights."""
