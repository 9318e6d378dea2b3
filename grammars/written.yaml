# A grammar with no data. It is model-written, to show the notation, and is no reference grammar.
description: English verbs and plurals from written rules and exceptions alone

classes:
  Sibilant: s x z ch sh
  Doubling: b d g m n p r t

# Within a tag the last rule that fits wins, so the general rule comes first.
rules:
  V;PST:
    - -ed
    - -d / e_
    - -y → -ied / C_
    - -Doubling → -Doubling Doubling ed / #C*V_
    - i → u / _ng#
  V;V.PTCP;PRS:
    - -ing
    - -e → -ing / C_
    - -ie → -ying
    - -Doubling → -Doubling Doubling ing / #C*V_
  V;PRS;3;SG: &sibilant_ending
    - -s
    - -es / Sibilant_
    - -y → -ies / C_
  N;PL: *sibilant_ending

exceptions:
  V;PST:
    go: went
    sing: sang
    dream: [dreamed, dreamt]
  V;PRS;3;SG:
    go: goes
  N;PL:
    mouse: mice
    no: noes
