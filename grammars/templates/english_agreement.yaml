# Subject-verb agreement across a noun of the other number. Model-written, for example:english.
name: english_agreement
regions: [The, "{subject}", near the, "{attractor}", "{verb}", every day.]
words:
  subject: [cat, dog, baby, child, wolf, teacher, farmer, singer]
  attractor: [tree, box, city, book, window, church]
  verb: [walk, jump, cry, sing, sleep, dance, hurry, laugh]
conditions:
  match_singular: {subject: lemma, attractor: N;PL, verb: V;PRS;3;SG}
  mismatch_singular: {subject: lemma, attractor: N;PL, verb: lemma}
  match_plural: {subject: N;PL, attractor: lemma, verb: lemma}
  mismatch_plural: {subject: N;PL, attractor: lemma, verb: V;PRS;3;SG}
predictions:
  - (5;%match_singular%) < (5;%mismatch_singular%) & (5;%match_plural%) < (5;%mismatch_plural%)
