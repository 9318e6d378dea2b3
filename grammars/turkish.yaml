# The data is model-written, to show kinds of rule. It is no reference grammar.
description: Turkish nouns, with stacked suffixes, vowel harmony and devoicing
data: turkish.tsv
