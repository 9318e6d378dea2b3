"""From a form to its lemma and tag."""
