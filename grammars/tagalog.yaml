# The data is model-written, to show kinds of rule. It is no reference grammar.
description: Tagalog verbs, with an infix and reduplication
data: tagalog.tsv
