"""Edit scripts: a form as the steps that make it from its lemma.

A read head moves along the lemma. `COPY` writes the symbol under it and moves on, `DELETE` only moves on, a
symbol's own number writes that symbol, and `END` drops whatever is left. Insertions come before deletions,
so the head still stands on what is being replaced. Copying costs the same for any symbol, which is why a
few hundred rows are enough to learn from.
"""

from collections.abc import Sequence

from morphlattice.fst.induction.align import align_pairs

PAD, END, COPY, DELETE, UNKNOWN, FIRST_LETTER = range(6)


def compute_edit_scripts(pairs: Sequence[tuple[str, str]], symbol_ids: dict[str, int]) -> list[list[int]]:
    """Return the script of each encoded (source, target) pair. `symbol_ids` gives each symbol's action."""
    scripts = []
    for (_, target), blocks in zip(pairs, align_pairs(pairs)):
        letters = [symbol_ids.get(symbol, UNKNOWN) for symbol in target]
        script: list[int] = []
        read = written = 0
        for source_start, target_start, length in blocks:
            script += letters[written:target_start] + [DELETE] * (source_start - read) + [COPY] * length
            read, written = source_start + length, target_start + length
        scripts.append([*script, *letters[written:], END])
    return scripts


def apply_script(source: str, script: Sequence[int], symbols: dict[int, str]) -> str:
    """Return the encoded form that `script` derives from `source`. `symbols` gives each action's symbol."""
    head, written = 0, []
    for action in script:
        if action == COPY:
            written.append(source[head])
        elif action >= FIRST_LETTER:
            written.append(symbols[action])
        head += action in (COPY, DELETE)
    return "".join(written)
