"""Small tables whose patterns have no exception, asked for new words. The data is model-written."""

import pytest

import morphlattice


def build_columns(**pairs_by_tag):
    """Return a model of `lemma:form` pairs. A keyword's underscores stand for semicolons."""
    return morphlattice.build(
        [
            (*pair.replace("+", " ").split(":"), tag.replace("_", ";"))
            for tag, pairs in pairs_by_tag.items()
            for pair in pairs.split()
        ]
    )


@pytest.fixture(scope="module")
def english():
    plain = "walk jump help call open want need work look clean rain kick pull turn melt wait play stay"
    rows = [(verb, verb + "ed", verb + "s") for verb in plain.split()]
    rows += [(verb, verb + "d", verb + "s") for verb in ("love", "move", "bake", "hope", "smile", "save")]
    rows += [
        (verb, verb[:-1] + "ied", verb[:-1] + "ies")
        for verb in ("try", "cry", "carry", "study", "hurry", "dry")
    ]
    rows += [
        (verb, verb + verb[-1] + "ed", verb + "s")
        for verb in ("stop", "plan", "rub", "beg", "nod", "chat", "slip")
    ]
    rows += [(verb, verb + "ed", verb + "es") for verb in ("wash", "watch", "kiss", "fix", "push", "miss")]
    rows += [
        (f"{verb} up", f"{verb}ed up", f"{verb}s up") for verb in ("pick", "look", "turn", "pull", "clean")
    ]
    nouns = (
        "cat:cats dog:dogs book:books tree:trees hand:hands box:boxes dish:dishes city:cities child:children"
    )
    triples = [
        (lemma, form, tag) for lemma, *forms in rows for form, tag in zip(forms, ("V;PST", "V;PRS;3;SG"))
    ]
    return morphlattice.build(triples + [(*pair.split(":"), "N;PL") for pair in nouns.split()])


@pytest.mark.parametrize(
    "lemma, tag, form",
    [
        ("day", "N;PL", "days"),
        ("gas", "N;PL", "gases"),
        ("McDonald", "N;PL", "McDonalds"),
        ("field", "N;PL", "fields"),
        ("pin", "V;PST", "pinned"),
        ("spray", "V;PST", "sprayed"),
        ("worry", "V;PST", "worried"),
        ("move on", "V;PST", "moved on"),
    ],
)
def test_english_follows_classes_of_sounds_across_tags(english, lemma, tag, form):
    assert english.inflect(lemma, tag) == form


def test_rounding_harmony_outweighs_an_accident_of_the_last_letter():
    model = build_columns(
        N_ACC="ev:evi el:eli göz:gözü gül:gülü gün:günü kız:kızı yol:yolu kol:kolu okul:okulu top:topu "
        "at:atı dal:dalı taş:taşı baş:başı diş:dişi ağaç:ağacı ilaç:ilacı amaç:amacı"
    )
    assert model.inflect_batch([("kuş", "N;ACC"), ("gümüş", "N;ACC")]) == ["kuşu", "gümüşü"]


def test_an_unseen_vowel_is_still_a_vowel():
    model = build_columns(
        V="먹다:먹습니다 읽다:읽습니다 받다:받습니다 웃다:웃습니다 잡다:잡습니다 믿다:믿습니다 찾다:찾습니다 "
        "가다:갑니다 오다:옵니다 보다:봅니다 자다:잡니다 주다:줍니다 서다:섭니다"
    )
    assert model.inflect("되다", "V") == "됩니다"


def test_a_compound_follows_its_head():
    regular = "vendre rendre attendre entendre descendre défendre tendre pendre perdre mordre fondre"
    pairs = [f"{verb}:{verb[:-2]}ons" for verb in regular.split()]
    pairs += [f"{start}prendre:{start}prenons" for start in ("", "ap", "com", "sur")]
    assert build_columns(V=" ".join(pairs)).inflect("reprendre", "V") == "reprenons"


def test_a_consonant_undoubles_that_was_never_seen_to():
    model = build_columns(
        N_GEN="katto:katon matto:maton kukka:kukan sukka:sukan hattu:hatun takki:takin "
        "talo:talon kala:kalan sana:sanan kuva:kuvan lapi:lapin"
    )
    assert "kupin" in [form for form, _ in model.nbest("kuppi", "N;GEN", 2)]


def test_a_tag_borrows_a_stem_class_through_a_neighbouring_cell():
    stems = ["talo", "kala", "sana", "kuva", "puro", "satu", "lava", "runo"]
    rows = [
        (stem, stem + suffix, tag) for stem in stems for suffix, tag in (("ssa", "N;INE"), ("sta", "N;ELA"))
    ]
    rows += [(stem + "nen", stem + "sesta", "N;ELA") for stem in ("nai", "hevo", "puna", "kulta")]
    assert morphlattice.build(rows).inflect("varsinen", "N;INE") == "varsisessa"


def test_a_rare_tag_respells_its_suffix_by_the_harmony_of_other_tags():
    back, front = ["at", "kol", "yol", "dal", "kuş", "top"], ["ev", "el", "göz", "gül", "diş", "süt"]
    rows = [
        (stem, stem + suffix.replace("A", "a" if stem in back else "e"), tag)
        for stem in back + front
        for suffix, tag in (("lAr", "N;PL"), ("A", "N;DAT"))
    ]
    rows += [(stem, stem + "cana", "N;EQTV") for stem in ("kaz", "bal", "nar")]
    assert "belcene" in [form for form, _ in morphlattice.build(rows).nbest("bel", "N;EQTV", 2)]
