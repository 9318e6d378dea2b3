"""The parts of a model file. The grammar's part has the training rows, their rules, the alphabet and weights.

Transducers are compiled from these on first use, so OpenFst never parses bytes from a file.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from morphlattice.formats.container import read_container, write_container
from morphlattice.formats.garbage_collection import pause_garbage_collector
from morphlattice.fst.alphabet.symbols import Alphabet
from morphlattice.fst.alphabet.tags import make_tag_key
from morphlattice.fst.alphabet.triples import Triple
from morphlattice.fst.compilation.overrides import OverrideEntry, Overrides
from morphlattice.fst.errors import DataError, ModelError
from morphlattice.fst.generation.fitting import fit_weights
from morphlattice.fst.generation.grammar import Grammar
from morphlattice.fst.induction.lexicon import Entry, Lexicon, learn_entries
from morphlattice.fst.induction.rules import Example, Rule

KIND, VERSION = "inflection", 2
_FORMAT_1_WEIGHT = "suffix | ending"

type Parts = dict[str, bytes]

GRAMMAR = "grammar.json"
OVERRIDES = "writing.json"
"""The optional part with a recipe's classes, rules, exceptions and bans."""
RECIPE_GRAMMAR = "recipe_grammar.json"
"""The optional part with the grammar whose rows include a recipe's exceptions."""
ANNOTATIONS = "annotations.json"
"""The optional part with gaps and row counts."""


def write_model(
    path: str | Path,
    rows: Sequence[Triple],
    grammar: Grammar,
    parts: Parts,
    *,
    sources: Sequence[Path],
    force: bool,
) -> None:
    """Write `rows`, `grammar` and the optional `parts` to `path`."""
    parts = {GRAMMAR: dump_grammar(rows, grammar), **parts}
    write_container(path, KIND, VERSION, parts, sources=sources, force=force)


def read_parts(path: str | Path) -> Parts:
    """Return the parts of the model file at `path`, by name."""
    return read_container(path, KIND, VERSION)[1]


@contextmanager
def report_malformed(path: str | Path, subject: str) -> Iterator[None]:
    """Convert a parsing error in the block to ModelError. `subject` is the part's name with its verb."""
    try:
        yield
    except (LookupError, TypeError, ValueError, DataError) as error:
        raise ModelError(f"{path}: the model's {subject} malformed; build it again") from error


def dump_annotations(gaps: frozenset[tuple[str, str]], counts: dict[Triple, float]) -> Parts:
    """Return the part for `gaps` and `counts`, or no part if both are empty."""
    document = {"gaps": sorted(gaps), "counts": sorted(counts.items())}
    return {ANNOTATIONS: json.dumps(document).encode()} if gaps or counts else {}


def parse_annotations(data: bytes) -> tuple[frozenset[tuple[str, str]], dict[Triple, float]]:
    """Return the gaps and row counts that `dump_annotations` wrote."""
    document = json.loads(data)
    gaps = frozenset((lemma, key) for lemma, key in document["gaps"])
    return gaps, {Triple(*row): float(count) for row, count in document["counts"]}


def dump_overrides(overrides: Overrides) -> Parts:
    return {OVERRIDES: json.dumps(overrides._asdict()).encode()}


def parse_overrides(data: bytes) -> Overrides:
    document = json.loads(data)
    for name in "rules", "exceptions", "bans":
        document[name] = [OverrideEntry(*fields) for fields in document[name]]
    return Overrides(**document)


@pause_garbage_collector()
def dump_grammar(rows: Sequence[Triple], grammar: Grammar) -> bytes:
    """Return JSON in which each column has its distinct values, and an index into them for each row."""
    derivations = [entry.example[1:] for entry in grammar.lexicon.entries]
    document: dict[str, object] = {
        "alphabet": grammar.alphabet.get_settings(),
        "weights": dict(grammar.weights),
    }
    columns = *(zip(*rows) if rows else ((),) * 3), derivations
    for name, column in zip(("lemmas", "forms", "tags", "rules"), columns):
        indices = {value: index for index, value in enumerate(dict.fromkeys(column))}
        document[name] = {"values": list(indices), "rows": [indices[value] for value in column]}
    return json.dumps(document, separators=(",", ":")).encode()


@pause_garbage_collector()
def parse_grammar(data: bytes) -> tuple[list[Triple], Grammar]:
    """Return the rows and the grammar that `dump_grammar` wrote, in this format or in format 1."""
    document = json.loads(data)

    def expand_column(name: str, values: Sequence) -> list:
        return [values[index] for index in document[name]["rows"]]

    texts = {name: document[name]["values"] for name in ("lemmas", "forms", "tags")}
    rows = list(map(Triple, *(expand_column(name, values) for name, values in texts.items())))
    if _FORMAT_1_WEIGHT in document["weights"]:
        return _migrate_format_1(rows)
    alphabet = Alphabet(**document["alphabet"])
    lemmas, forms = (expand_column(name, alphabet.encode_words(texts[name])) for name in ("lemmas", "forms"))
    derivations = [
        (Rule(tuple(prefix), tuple(map(tuple, changes)), tuple(suffix)), tuple(sites), particle)
        for (prefix, changes, suffix), sites, particle in document["rules"]["values"]
    ]
    examples = [
        Example(lemma[len(particle) :], rule, sites, particle)
        for lemma, (rule, sites, particle) in zip(lemmas, expand_column("rules", derivations))
    ]
    keys = expand_column("tags", [*map(make_tag_key, texts["tags"])])
    return rows, Grammar(alphabet, map(Entry, lemmas, forms, keys, examples), document["weights"])


def _migrate_format_1(rows: list[Triple]) -> tuple[list[Triple], Grammar]:
    """Return a grammar trained on `rows`, since format 1 has the weights of other features.

    Format 1 ranks a cell's variants by their number of duplicate rows, which becomes their row order.
    """
    if not rows:
        return rows, Grammar(Alphabet([]), [], {})
    row_counts, indices_by_cell = Counter(rows), defaultdict(list)
    for index, row in enumerate(rows):
        indices_by_cell[row.lemma, make_tag_key(row.tag)].append(index)
    for indices in indices_by_cell.values():
        for index, row in zip(indices, sorted((rows[i] for i in indices), key=lambda row: -row_counts[row])):
            rows[index] = row
    alphabet, entries = learn_entries(rows)
    lexicon = Lexicon(entries)
    return rows, Grammar(alphabet, lexicon, fit_weights(alphabet, lexicon))
