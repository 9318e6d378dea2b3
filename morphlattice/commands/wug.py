"""The commands for nonce words: `wug`, `generate-wugs` and `evaluate-wugs`."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched, chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from morphlattice.commands.console import Force, print_rows
from morphlattice.commands.options import Columns, Encoding, Guess, KeepGoing, ModelFile, QueryFile, Seed
from morphlattice.commands.query import Lines, answer_all, format_score, open_model
from morphlattice.fst.alphabet.tags import parse_tag
from morphlattice.fst.errors import DataError
from morphlattice.fst.limits import MAX_NBEST, MAX_WUGS

if TYPE_CHECKING:
    from morphlattice.formats.triples import Query
    from morphlattice.nonce_words.wugs import Support

_RULE_COLUMN_COUNT = 7


def wug(
    model_file: ModelFile,
    file: QueryFile = None,
    tag: Annotated[str | None, typer.Option(help="The tag for all rows of a file without tags.")] = None,
    nbest: Annotated[
        int,
        typer.Option(min=1, max=MAX_NBEST, metavar="N", help="Propose up to N forms where a row has none."),
    ] = 5,
    production: Annotated[
        bool, typer.Option("--production", help="Add the probability that the model produces the form.")
    ] = False,
    network: Annotated[bool, typer.Option("--network", help="Add the reranker's log-probability.")] = False,
    rule: Annotated[
        bool,
        typer.Option(
            "--rule", help="Add the rule, its hits, scope, reliability, confidence, examples and output."
        ),
    ] = False,
    classify: Annotated[
        bool,
        typer.Option("--class", help="Add the stem's wordlikeness and the class of words that it resembles."),
    ] = False,
    unseen: Annotated[
        bool, typer.Option("--unseen", help="Score training lemmas as if they were unseen.")
    ] = False,
    columns: Columns = None,
    encoding: Encoding = None,
    keep_going: KeepGoing = False,
    guess: Guess = False,
) -> None:
    """Print lemma, form, tag and predicted plausibility. A row with no form gets the n-best forms."""
    from morphlattice.formats.triples import read_queries
    from morphlattice.nonce_words.ratings import has_tags, read_untagged
    from morphlattice.nonce_words.stimuli import StemClassifier
    from morphlattice.nonce_words.wugs import BATCH_SIZE, WugTest

    test = WugTest(open_model(model_file, rerank=network), unseen=unseen, guess=guess)
    if (
        tag is None
        and file
        and file.is_file()
        and not has_tags(file, test.model.knows_tag, columns, encoding)
    ):
        tag, *others = test.model.tags_by_key.values()
        if others:
            raise DataError(f"{file}: gives no tags; name one for every row, as in --tag '{tag}'")

    classifier = StemClassifier(test)
    blanks = [""] * (1 + production + network + _RULE_COLUMN_COUNT * rule + 2 * classify)

    def format_scores(triples: list[tuple[str, str, str]]) -> Iterator[tuple[str, ...]]:
        cells: list[list[Sequence[str]]] = [[[f"{value:.6g}"] for value in test.score_batch(triples)]]
        if production:
            cells.append([[f"{value:.6g}"] for value in test.compute_productions(triples)])
        if network:
            cells.append([[format_score(value)] for value in test.network_scores(triples)])
        if rule:
            cells.append([*map(_format_support, test.explain_batch(triples))])
        if classify:
            stems = classifier.classify_stems([(lemma, tag) for lemma, _, tag in triples])
            cells.append([[f"{stem.wordlikeness:.6g}", stem.similar_to] for stem in stems])
        return (tuple(chain(*row)) for row in zip(*cells))

    def answer_batch(queries: Sequence[Query]) -> list[Lines]:
        answerable = {index: q for index, q in enumerate(queries) if test.is_answerable(q.lemma, q.tag)}
        proposals = iter(
            test.propose_batch([(q.lemma, q.tag) for q in answerable.values() if not q.form], nbest)
        )
        forms = {i: [q.form] if q.form else [p.form for p in next(proposals)] for i, q in answerable.items()}
        scores = format_scores([(q.lemma, form, q.tag) for i, q in answerable.items() for form in forms[i]])
        return [
            [
                (*(q.raw_row if q.form else q.raw_row._replace(form=form)), *next(scores))
                for form in forms.get(i, ())
            ]
            or [(*q.raw_row, *blanks)]
            for i, q in enumerate(queries)
        ]

    def answer_queries(queries: Sequence[Query]) -> list[Lines]:
        # Within a batch, all columns share one search of each lemma.
        return [
            lines for batch in batched(queries, BATCH_SIZE, strict=False) for lines in answer_batch(batch)
        ]

    batches: Iterable[Sequence[Query]]
    if tag is None:
        batches = read_queries(
            file, columns=columns, encoding=encoding, is_tag=test.model.knows_tag, keep_going=keep_going
        )
    else:
        parse_tag(tag)
        batches = [queries := read_untagged(file, tag, encoding, columns)]
        if not keep_going and (errors := [query.error for query in queries if query.error]):
            raise DataError(errors[0])
    answer_all(batches, answer_queries, lambda row: (*row, *blanks), keep_going)


def _format_support(support: Support) -> tuple[str, ...]:
    fractions = (f"{fraction:.3f}" for fraction in (support.reliability, support.confidence))
    return (
        support.rule,
        str(support.hits),
        str(support.scope),
        *fractions,
        ", ".join(support.neighbours),
        support.gives,
    )


def generate_wugs(
    model_file: ModelFile,
    tag: Annotated[str, typer.Option(help="The tag of the forms.")],
    count: Annotated[int, typer.Option(min=1, max=MAX_WUGS, metavar="N", help="The number of stems.")] = 40,
    seed: Seed = 0,
    exclude: Annotated[
        Path | None,
        typer.Option(metavar="WORDLIST", help="Real words to exclude, besides the training data's."),
    ] = None,
    encoding: Encoding = None,
    guess: Guess = False,
) -> None:
    """Print nonce stems with their best regular and irregular forms, balanced over four classes."""
    from morphlattice.formats.sheets import read_rows
    from morphlattice.nonce_words import stimuli

    words = (
        [cell for batch in read_rows(exclude, encoding) for _, row in batch for cell in row]
        if exclude
        else []
    )
    model = open_model(model_file, rerank=False)
    stems = stimuli.generate_wugs(model, tag, count, seed=seed, exclude=words, guess=guess)
    print_rows([(*stimuli.WugStem._fields[:-1], "class")])
    print_rows([f"{cell:.6g}" if isinstance(cell, float) else cell for cell in stem] for stem in stems)


def evaluate_wugs(
    ref: Annotated[Path, typer.Option(metavar="RATINGS", help="Rows of lemma, form, tag and rating.")],
    hyp: Annotated[Path, typer.Option(metavar="SCORES", help="Rows of lemma, form, tag and score.")],
    rating: Annotated[str | None, typer.Option(metavar="HEADER", help="The column of ratings.")] = None,
    score: Annotated[str | None, typer.Option(metavar="HEADER", help="The column of scores.")] = None,
    scale: Annotated[float, typer.Option(metavar="TOP", help="The highest possible rating.")] = 7,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GROUP", help="Exclude the items of a group.")
    ] = None,
    group: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Add means and correlations by this column of RATINGS."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw a scatter plot: .png, .svg, .pdf.")
    ] = None,
    seed: Seed = 0,
    columns: Columns = None,
    encoding: Encoding = None,
    force: Force = False,
) -> None:
    """Compare scores with speakers' ratings: Spearman's ρ per lemma, the AIC, and correlations."""
    from morphlattice.formats.output_guard import check_output
    from morphlattice.formats.writing import get_plot_format
    from morphlattice.nonce_words import agreement

    if plot:
        get_plot_format(plot)
        check_output(plot, "plot", sources=(ref, hyp), force=force)
    result = agreement.evaluate_wugs(
        ref,
        hyp,
        rating=rating,
        score=score,
        scale=scale,
        exclude=exclude or (),
        group=group,
        columns=columns,
        encoding=encoding,
    )
    lemmas, fit = result.per_lemma(), result.regression()
    rows = [
        ("lemma_spearman", "all", lemmas.lemmas, lemmas.rho, "", ""),
        ("lemma_spearman_se", "all", lemmas.lemmas, lemmas.standard_error, "", ""),
        ("lemma_ties", "all", lemmas.lemmas, lemmas.ties, "", ""),
        ("aic", "all", len(result.items), fit.aic if fit else float("nan"), "", ""),
        *result.correlations(seed),
        *result.compute_means(seed),
    ]
    if plot:
        result.plot(plot, seed=seed, sources=(ref, hyp), force=force)
    print_rows([("measure", "subset", "n", "value", "low", "high")])
    print_rows([f"{cell:.3f}" if isinstance(cell, float) else cell for cell in row] for row in rows)
