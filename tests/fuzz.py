"""What must hold of the parsers on any input, and a fuzzer for it (pip install atheris).

python tests/fuzz.py tables -max_total_time=600
"""

import sys
import tempfile
import warnings
from pathlib import Path

from morphlattice import read_queries, read_triples
from morphlattice.fst.alphabet.tags import make_tag_key, parse_tag
from morphlattice.fst.errors import DataError
from morphlattice.fst.induction.notation import classify_rule, format_rule, parse_rule, subsumes_rule
from morphlattice.fst.limits import MAX_RULE_LENGTH


def check_tag(text):
    try:
        tag = parse_tag(text)
        again = parse_tag(make_tag_key(text))
    except DataError as error:
        assert "\n" not in str(error)
    else:
        assert again == tag


def check_rule(text):
    classes = {"Front": ("e", "i"), "Back": ("a", "o"), "S": ("s", "sh", "x")}
    try:
        rule = parse_rule(text, classes)
    except DataError as error:
        assert "\n" not in str(error)
        return
    printed = format_rule(rule)
    assert classify_rule(rule) and (len(rule) > 1 or subsumes_rule(rule, rule))
    assert "\t" not in printed and "\n" not in printed
    if len(printed) <= MAX_RULE_LENGTH:
        assert parse_rule(printed, classes) == rule


def check_table(data, path):
    path.write_bytes(data)
    try:
        found = [query for batch in read_queries(path, keep_going=True) for query in batch]
        assert not any(mark in cell for query in found for cell in query.raw_row for mark in "\t\r\n")
        rows = read_triples(path)
    except DataError as error:
        assert str(error).startswith(f"{path}:")
        return
    assert {row.lemma for row in rows} <= {query.lemma for query in found}
    for row in rows:
        assert all(cell and cell == cell.strip() and "\t" not in cell and "\n" not in cell for cell in row)
        assert parse_tag(row.tag)


def main():
    import atheris

    warnings.simplefilter("ignore")
    for name, module in list(sys.modules.items()):
        if name.startswith("morphlattice."):
            for value in vars(module).values():
                function = getattr(value, "__wrapped__", value)
                if hasattr(function, "__code__") and function.__module__ == name:
                    atheris.instrument_func(function)
    with tempfile.TemporaryDirectory() as folder:
        targets = {
            "tags": lambda data: check_tag(data.decode(errors="replace")),
            "rules": lambda data: check_rule(data.decode(errors="replace")),
            "tables": lambda data: check_table(data, Path(folder, "rows")),
        }
        atheris.Setup([sys.argv[0], *sys.argv[2:]], targets[sys.argv[1]])
        atheris.Fuzz()


if __name__ == "__main__":
    main()
