"""Textbook morphology on unseen words. The data is model-written."""

import warnings
from functools import cache

import pytest

import morphlattice


@cache
def build_example(name):
    return morphlattice.build(f"example:{name}")


def build_from_paradigms(text, *tags):
    lines = [line.split() for line in text.split(",")]
    return morphlattice.build([(line[0], form, tag) for line in lines for form, tag in zip(line[1:], tags)])


def test_english_doubling_generalizes_to_new_consonant():
    doubling = ["stop", "rub", "beg", "plan", "nod", "chat", "hug", "drop", "grab", "stun"]
    plain = ["jump", "walk", "lift", "hunt", "melt", "film", "kick", "help", "land", "turn"]
    rows = [(verb, verb + verb[-1] * (verb in doubling) + "ed", "V;PST") for verb in doubling + plain]
    assert morphlattice.build(rows).inflect("drum", "V;PST") == "drummed"


def test_english_ablaut_competes_with_the_suffix():
    assert {"flung", "flinged"} <= {form for form, _ in build_example("english").nbest("fling", "V;PST", 5)}


def test_german_circumfix():
    assert build_example("german").inflect("kleben", "V.PTCP;PST") == "geklebt"


def test_german_umlaut():
    assert build_example("german").inflect("Tuch", "N;NOM;PL") == "Tücher"


def test_german_particle_moves_with_unseen_verb():
    assert build_example("german").inflect("auskochen", "V;IND;PST;3;SG") == "kochte aus"


def test_tagalog_infix_goes_after_the_first_consonant():
    assert build_example("tagalog").inflect("ligaw", "V;PFV;AGFOC") == "lumigaw"


def test_tagalog_reduplicates_the_first_syllable():
    assert build_example("tagalog").inflect("nood", "V;PROSP;AGFOC") == "nonood"
    assert build_example("tagalog").inflect("piga", "V;IPFV;AGFOC") == "pumipiga"


def test_indonesian_reduplicates_the_whole_word():
    model = morphlattice.build([(w, f"{w}-{w}", "N;PL") for w in ("anak", "buku", "rumah", "orang", "meja")])
    assert model.inflect("sekolah", "N;PL") == "sekolah-sekolah"


def test_arabic_root_takes_a_new_pattern():
    assert build_example("arabic").inflect("hajara", "V.PTCP;PASS") == "mahjūr"
    assert build_example("arabic").inflect("hajara", "V;IPFV;ACT;3;SG;MASC") == "yahjuru"


def test_turkish_harmony_follows_the_last_vowel_of_a_long_stem():
    assert build_example("turkish").inflect("bilgisayar", "N;ABL;PL") == "bilgisayarlardan"
    assert build_example("turkish").inflect("kütüphane", "N;PL") == "kütüphaneler"


def test_finnish_harmony_crosses_neutral_vowels():
    back = ["talo", "auto", "koti", "tuoli", "paperi", "hotelli", "kamari", "tunneli", "posti", "kaveri"]
    front = ["kylä", "pöytä", "väri", "tyyli", "kypäri", "säleri", "mylleri", "läppeli", "ryppi", "näkeri"]
    rows = [(w, w + "ssa", "N;IN+ESS") for w in back] + [(w, w + "ssä", "N;IN+ESS") for w in front]
    model = morphlattice.build(rows)
    assert model.inflect_batch([("masteri", "N;IN+ESS"), ("mästeri", "N;IN+ESS")]) == [
        "masterissa",
        "mästerissä",
    ]


def test_a_multiword_form_inflects_its_first_word():
    verbs = ["pick up", "turn off", "call back", "look after", "knock down", "work out", "pull over"]
    model = morphlattice.build([(verb, verb.replace(" ", "ed "), "V;PST") for verb in verbs])
    assert model.inflect("kick off", "V;PST") == "kicked off"


def test_korean_suffix_closes_the_last_syllable():
    model = build_from_paradigms(
        "가다 갑니다, 오다 옵니다, 보다 봅니다, 자다 잡니다, 사다 삽니다, 주다 줍니다", "V;POL"
    )
    assert model.inflect("두다", "V;POL") == "둡니다"


def test_amharic_suffix_changes_the_last_syllables_vowel():
    model = build_from_paradigms("ቤት ቤቶች, ልጅ ልጆች, በግ በጎች, ወንበር ወንበሮች, ላም ላሞች, ዛፍ ዛፎች", "N;PL")
    assert model.inflect("ወንድ", "N;PL") == "ወንዶች"


def test_greek_accent_moves_toward_a_long_ending():
    model = build_from_paradigms(
        "πόλεμος πολέμου, δάσκαλος δασκάλου, άγγελος αγγέλου, κάτοικος κατοίκου, έμπορος εμπόρου,"
        "θάνατος θανάτου, όροφος ορόφου, πρόεδρος προέδρου, κύκλος κύκλου, δρόμος δρόμου",
        "N;GEN;SG",
    )
    assert model.inflect("διάβολος", "N;GEN;SG") == "διαβόλου"


def test_an_unseen_tag_is_composed_from_its_features():
    rows = [row for row in build_example("turkish").rows if row.tag != "N;ABL;PL"]
    model = morphlattice.build(rows)
    assert model.inflect("kedi", "N;ABL;PL") == "kedilerden"
    assert model.inflect("sokak", "N;ABL;PL") == "sokaklardan"


def test_guess_ignores_unknown_feature_with_one_warning():
    model = morphlattice.build("example:english")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        forms = model.inflect_batch([("walk", "V;PST;HAB"), ("go", "V;PST;HAB")], guess=True)
    assert forms == ["walked", "went"]
    assert [(w.category, "HAB" in str(w.message)) for w in caught] == [
        (morphlattice.UnknownFeatureWarning, True)
    ]


def test_known_cell_determines_inflection_class():
    stems = [a + v + b for a in "ptkm" for v in "aio" for b in "lnr"]
    rows = [
        (stem, stem + "eu"[i % 2] + ending, tag)
        for i, stem in enumerate(stems)
        for ending, tag in (("s", "N;GEN"), ("m", "N;DAT"))
    ]
    model = morphlattice.build([*rows, ("sal", "sales", "N;GEN"), ("sol", "solus", "N;GEN")])
    assert model.inflect_batch([("sal", "N;DAT"), ("sol", "N;DAT")]) == ["salem", "solum"]


@pytest.mark.parametrize(("past", "participle"), [("sprank", "sprunk"), ("sprinked", "sprinked")])
def test_principal_parts_determine_new_verb(past, participle):
    model = build_example("english").with_known([("sprink", past, "V;PST")])
    assert model.inflect("sprink", "V;V.PTCP;PST") == participle
    assert model.inflect("sprink", "V;PST") == past


def test_paradigm_infers_the_part_of_speech_and_marks_attested_cells():
    model = build_example("english")
    assert [(cell.form, cell.attested) for cell in model.paradigm("foot")] == [("feet", True), ("foot", True)]
    assert [cell.form for cell in build_example("german").paradigm("Leitung")] == ["Leitungen"]
    cells = model.paradigm("foot", pos="V")
    assert len(cells) == 4
    assert all(0 < cell.confidence <= 1 and not cell.attested for cell in cells)
    with pytest.raises(morphlattice.DataError, match="N, V"):
        model.paradigm("foot", pos="ADJ")


def test_a_harmonising_vowel_is_not_listed_as_a_copy():
    stems = [f"{onset}{vowel}s{vowel}" for onset in "kt" for vowel in "iıuü"]
    model = morphlattice.build([(stem, f"{stem}n{stem[-1]}", "N;ACC") for stem in stems])
    assert len({entry.example.rule for entry in model.grammar.lexicon.entries}) == 4
