# The data is model-written, to show kinds of rule. It is no reference grammar.
description: Arabic verbs in transliteration, with root-and-pattern changes
data: arabic.tsv
