"""Accuracy and CPU time on FORM and LEMMA alone, beside UDPipe 1 if `ufal.udpipe` is installed.

    python benchoutcomes/lemmatizer.py TRAIN.conllu TEST.conllu [MORE.conllu ...]

Both systems work on sentences in memory. A cold pass starts from a model just loaded, and a warm one repeats
the same text. Each rate is the best of a few passes, with the systems taking turns.
"""

import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from time import process_time
from typing import Annotated, Any

import scipy.optimize  # noqa: F401  Importing it is no part of training.
import typer

import morphlattice
from morphlattice import Token, build_lemmatizer, load_lemmatizer, read_treebank
from morphlattice.commands.console import print_rows

Sentences = list[list[Token]]

_TAGGER = "use_lemma=1;provide_lemma=1;use_xpostag=0;provide_xpostag=0;use_feats=0;provide_feats=0"


def measure_cpu_time(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = process_time()
    return function(*arguments), process_time() - start


class Morphlattice:
    def __init__(self, rerank: bool, unimorph: Path | None) -> None:
        self.rerank, self.unimorph = rerank, unimorph or ()

    def prepare_input(self, sentences: Sentences, training: bool) -> list:
        return [[token[:2] if training else token.form for token in sentence] for sentence in sentences]

    def train_model(self, sentences: list, path: Path) -> None:
        build_lemmatizer(sentences, rerank=self.rerank, unimorph=self.unimorph).save(path)

    def load_model(self, path: Path) -> morphlattice.Lemmatizer:
        return load_lemmatizer(path)

    def run_model(self, model: morphlattice.Lemmatizer, sentences: list) -> list[list[str]]:
        return model.lemmatize_batch(sentences)

    def list_lemmas(self, result: list[list[str]]) -> list[str]:
        return [lemma for sentence in result for lemma in sentence]


class UDPipe:
    def __init__(self) -> None:
        from ufal import udpipe

        self.api = udpipe

    def prepare_input(self, sentences: Sentences, training: bool) -> list:
        prepared = [self.api.Sentence() for _ in sentences]
        for sentence, tokens in zip(prepared, sentences):
            for token in tokens:
                sentence.addWord(token.form).lemma = (token.lemma or "_") if training else ""
        return prepared

    def train_model(self, sentences: list, path: Path) -> None:
        path.write_bytes(self.api.Trainer.train("morphodita_parsito", sentences, [], "none", _TAGGER, "none"))

    def load_model(self, path: Path) -> Any:
        return self.api.Model.load(str(path))

    def run_model(self, model: Any, sentences: list) -> list:
        for sentence in sentences:
            model.tag(sentence, "")
        return sentences

    def list_lemmas(self, result: list) -> list[str]:
        return [word.lemma for sentence in result for word in list(sentence.words)[1:]]


def main(
    train: Path,
    tests: list[Path],
    rerank: bool = False,
    unimorph: Path | None = None,
    peer: bool = True,
    passes: Annotated[int, typer.Option(min=1)] = 3,
) -> None:
    systems: dict[str, Any] = {"morphlattice": Morphlattice(rerank, unimorph)}
    if peer and find_spec("ufal"):
        systems["udpipe"] = UDPipe()
    print_rows([["test", "system", "accuracy", "train_s", "load_s", "cold_per_s", "warm_per_s"]])
    with tempfile.TemporaryDirectory() as directory:
        train_sentences = read_treebank(train)
        training = {
            n: measure_cpu_time(s.train_model, s.prepare_input(train_sentences, True), Path(directory, n))[1]
            for n, s in systems.items()
        }
        for test in tests:
            sentences = read_treebank(test)
            gold = [token.lemma for sentence in sentences for token in sentence]
            times: dict[str, list[tuple[float, ...]]] = {name: [] for name in systems}
            is_correct = {}
            for name, system in [*systems.items()] * passes:
                model, load = measure_cpu_time(system.load_model, Path(directory, name))
                result, cold = measure_cpu_time(
                    system.run_model, model, system.prepare_input(sentences, False)
                )
                times[name].append(
                    (
                        load,
                        cold,
                        measure_cpu_time(system.run_model, model, system.prepare_input(sentences, False))[1],
                    )
                )
                is_correct[name] = [
                    lemma == prediction
                    for lemma, prediction in zip(gold, system.list_lemmas(result))
                    if lemma
                ]
            for name, outcomes in is_correct.items():
                load, cold, warm = map(min, zip(*times[name]))
                figures = (f"{x:.2f}" for x in (100 * sum(outcomes) / len(outcomes), training[name], load))
                print_rows([[test.name, name, *figures, round(len(gold) / cold), round(len(gold) / warm)]])


if __name__ == "__main__":
    typer.run(main)
