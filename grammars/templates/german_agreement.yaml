# Subject-verb agreement with nonce verbs. Model-written, for example:german.
name: german_agreement
regions: ["{article}", "{subject}", im Garten, "{verb}", jeden Tag.]
words:
  subject: [Mann, Sohn]
  verb: [flupen, grauken, pliemen, schnorfen, truffen, dralken, knurten, blieden]
conditions:
  match_singular: {article: Der, subject: lemma, verb: V;IND;PRS;3;SG}
  mismatch_singular: {article: Der, subject: lemma, verb: lemma}
  match_plural: {article: Die, subject: N;NOM;PL, verb: lemma}
  mismatch_plural: {article: Die, subject: N;NOM;PL, verb: V;IND;PRS;3;SG}
predictions:
  - (4;%match_singular%) < (4;%mismatch_singular%) & (4;%match_plural%) < (4;%mismatch_plural%)
