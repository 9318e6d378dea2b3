"""Small files under the names that the docs' examples use. All their data is model-written."""

import shutil

import openpyxl
from cli_helpers import ROOT, STEMS, generate_toy_rows, write_rows
from transcriptions import verbs

import morphlattice

WUG_TAG = "V;PST;1;SG"
SENTENCES = [
    "I/I/PRON knew/know/VERB him/he/PRON because/because/SCONJ he/he/PRON had/have/AUX left/leave/VERB",
    "The/the/DET leaves/leaf/NOUN covered/cover/VERB my/my/PRON school/school/NOUN ././PUNCT",
    "She/she/PRON leaves/leave/VERB the/the/DET dogs/dog/NOUN ././PUNCT",
    "The/the/DET cats/cat/NOUN walked/walk/VERB ././PUNCT",
]


def write_example_files(directory):
    for name in "grammars", "bin":
        shutil.copytree(ROOT / name, directory / name)
    (directory / "docs").mkdir()
    write_english(directory)
    write_shared_task(directory)
    write_treebanks(directory)
    write_wugs(directory)
    return directory


def write_english(directory):
    morphlattice.build("example:english").save(directory / "english.model")
    rows = [row for row in morphlattice.read_triples(ROOT / "grammars" / "english.tsv") if "V;" in row.tag]
    lemmas = sorted({row.lemma for row in rows})[::8]  # few, since the transformer trains on them
    rows = [row for row in rows if row.lemma in lemmas]
    write_rows(directory / "verbs.tsv", rows)
    stems = ["talk", "kick", "play", "call", "hunt", "melt", "rest", "look", "work", "help", "walk", "jump"]
    suffixes = {"V;PST": "ed", "V;PRS;3;SG": "s", "V;V.PTCP;PRS": "ing"}
    errors = {"walked": "walkde", "jumped": "jumping"}
    regular_rows = [(stem, stem + suffix, tag) for stem in stems for tag, suffix in suffixes.items()]
    write_rows(
        directory / "notes.tsv", [(lemma, errors.get(form, form), tag) for lemma, form, tag in regular_rows]
    )
    write_rows(directory / "gold.tsv", [("glip", "glipped", "V;PST"), ("spling", "splung", "V;PST")])
    write_rows(directory / "queries.tsv", [("glip", "V;PST")])
    book = openpyxl.Workbook()
    for row in ("lemma", "form", "tag"), *rows, ("glip", None, "V;PST"):
        book.active.append(row)
    book.save(directory / "verbs.xlsx")


def write_shared_task(directory):
    train, held_out = generate_toy_rows(STEMS[:20]), generate_toy_rows(STEMS[20:24])
    morphlattice.build(train).save(directory / "deu.model")
    task = "part1/development_languages"
    for name in "deu.tsv", "deu.train", f"{task}/deu.train":
        write_rows(directory / name, train)
    for name in "deu.dev", "gold/deu.gold", "predictions/deu-out", f"{task}/deu.dev":
        write_rows(directory / name, held_out)
    write_rows(directory / "part1/ground-truth/deu.test", generate_toy_rows(STEMS[24:28]))
    write_rows(
        directory / task / "deu.test", [(lemma, tag) for lemma, _, tag in generate_toy_rows(STEMS[24:28])]
    )


def write_treebanks(directory):
    rows = []
    for sentence in SENTENCES:
        rows += [(str(i), *word.split("/"), *"______") for i, word in enumerate(sentence.split(), 1)] + [()]
    for name in "train.conllu", "test.conllu":
        write_rows(directory / name, rows)


def write_wugs(directory):
    write_rows(directory / "eng.train", verbs(WUG_TAG)[::3])
    rated = [
        (f"{onset} ɪ ŋ", f"{onset} {ending}", WUG_TAG, f"{rating + (i * len(ending)) % 4 / 3:.1f}")
        for i, onset in enumerate(["b", "g", "m", "f", "s n", "k"])
        for ending, rating in (("ɪ ŋ d", 5), ("ʌ ŋ", 3), ("a ŋ", 1))
    ]
    write_rows(directory / "eng.judgements.dev", rated)
    lexicon = [("Verb", "Past"), *(row[:2] for row in verbs(WUG_TAG)[::3])]
    ratings = [("Wug", "Form", "Rating"), *((lemma, form, rating) for lemma, form, _, rating in rated)]
    for name, rows in ("lexicon.csv", lexicon), ("ratings.csv", ratings):
        (directory / name).write_text("".join(",".join(row) + "\n" for row in rows), encoding="utf-8")
