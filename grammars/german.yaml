# The data is model-written, to show kinds of rule. It is no reference grammar.
description: German verbs and nouns, with a circumfix, ablaut, umlaut and moved particles
data: german.tsv
