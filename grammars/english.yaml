# The data is model-written, to show kinds of rule. It is no reference grammar.
description: English verbs and nouns, with suffixes, doubled consonants, ablaut and suppletion
data: english.tsv
