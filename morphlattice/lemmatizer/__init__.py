"""Lemmatising running text: form-to-lemma rules generate candidates, and the context selects one."""
