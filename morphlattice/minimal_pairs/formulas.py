"""The prediction formulas of SyntaxGym, such as `(3;%match%) < (3;%mismatch%)`.

The grammar keeps numbers and truth values apart, so whatever parses can be evaluated. A formula is kept in
postfix order, so neither parsing nor evaluation recurses.
"""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import lark

from morphlattice.fst.errors import DataError, LimitError
from morphlattice.fst.limits import MAX_FORMULA_LENGTH

_GRAMMAR = r"""
?truth: claim | truth LOGIC claim -> join_operands
?claim: sum COMPARE sum -> join_operands | "[" truth "]" | "(" truth ")"
?sum: term | sum SIGN term -> join_operands
?term: REGION -> read_region | NUMBER -> read_number | SIGN term -> apply_sign | "[" sum "]" | "(" sum ")"
REGION: /\(\s*([0-9]{1,6}|\*)\s*;\s*%[^%\n]+%\s*\)/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/
LOGIC: "&" | "|"
COMPARE: "<" | ">" | "="
SIGN: "+" | "-"
%ignore /\s+/
"""

_OPERATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "<": operator.lt,
    ">": operator.gt,
    "=": lambda a, b: abs(a - b) <= 1e-3 + 1e-5 * abs(b),
    "&": operator.and_,
    "|": operator.or_,
}


class Reference(NamedTuple):
    """A region of a condition's sentence. `None` is the whole sentence."""

    region: int | None
    condition: str


Step = Reference | float | str


@dataclass(frozen=True)
class Formula:
    steps: tuple[Step, ...]

    @property
    def references(self) -> list[Reference]:
        return [step for step in self.steps if isinstance(step, Reference)]

    def holds(self, get_surprisal: Callable[[Reference], float]) -> bool:
        """Return the formula's truth value, given each referenced region's surprisal."""
        stack: list[Any] = []
        for step in self.steps:
            if isinstance(step, str):
                stack[-2:] = [_OPERATIONS[step](*stack[-2:])]
            else:
                stack.append(get_surprisal(step) if isinstance(step, Reference) else step)
        return bool(stack[0])


@lark.v_args(inline=True)
class _Postfix(lark.Transformer):
    def read_region(self, token: str) -> list[Step]:
        region, condition, _ = token.split("%")
        region = "".join(region.split()).strip("(;")
        return [Reference(None if region == "*" else int(region), condition)]

    def read_number(self, token: str) -> list[Step]:
        return [float(token)]

    def apply_sign(self, sign: str, term: list[Step]) -> list[Step]:
        return [0.0, *term, str(sign)]

    def join_operands(self, left: list[Step], sign: str, right: list[Step]) -> list[Step]:
        return [*left, *right, str(sign)]


@cache
def _build_parser() -> lark.Lark:
    return lark.Lark(_GRAMMAR, start="truth", parser="lalr", transformer=_Postfix())


def parse_formula(text: str) -> Formula:
    """Return the formula of `text`, or raise `DataError` with the position of its syntax error."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise LimitError(f"a formula past the limit of {MAX_FORMULA_LENGTH} characters")
    try:
        steps: Any = _build_parser().parse(text)
    except lark.UnexpectedInput as error:
        position = error.pos_in_stream or 0
        is_truncated = isinstance(error, lark.UnexpectedToken) and error.token.type == "$END"
        problem = (
            "ends too early"
            if is_truncated
            else f"cannot have {text[position : position + 12]!r} at character {position + 1}"
        )
        raise DataError(f"the formula {problem}; write comparisons such as (2;%good%) < (2;%bad%)") from None
    return Formula(tuple(steps))
