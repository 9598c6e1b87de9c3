"""Arithmetic between a record's fields. The text is parsed and walked, never evaluated."""

import ast
import math
import operator
from collections.abc import Callable
from typing import NamedTuple

from ..models.json_values import mapping

Term = Callable[[object], float]  # its value in a record

_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: lambda left, right: left / right,
}
# Whether each comparison holds, given that the left is below the right, close to it, or above.
_HOLDS: dict[type, tuple[bool, bool, bool]] = {
    ast.Eq: (False, True, False),
    ast.NotEq: (True, False, True),
    ast.Lt: (True, False, False),
    ast.LtE: (True, True, False),
    ast.Gt: (False, False, True),
    ast.GtE: (False, True, True),
}
_RELATIVE_TOLERANCE, _ABSOLUTE_TOLERANCE = 1e-6, 1e-9
_LONGEST = 300


class Equation(NamedTuple):
    text: str
    left: Term
    right: Term
    holds: tuple[bool, bool, bool]

    @classmethod
    def parse(cls, text: str) -> "Equation":
        try:
            tree = ast.parse(text.strip(), mode="eval").body if len(text) <= _LONGEST else None
        except (SyntaxError, ValueError):
            tree = None
        if not (
            isinstance(tree, ast.Compare) and len(tree.ops) == 1 and type(tree.ops[0]) in _HOLDS
        ):
            raise ValueError(f"must be one comparison of at most {_LONGEST} characters")
        return cls(text, _term(tree.left), _term(tree.comparators[0]), _HOLDS[type(tree.ops[0])])

    def failure(self, record: object, tolerance: float | None) -> str | None:
        try:
            left, right = self.left(record), self.right(record)
        except (ValueError, ArithmeticError) as cause:
            return f"{self.text} cannot be worked out: {cause}"
        is_close = math.isclose(
            left, right, rel_tol=_RELATIVE_TOLERANCE, abs_tol=tolerance or _ABSOLUTE_TOLERANCE
        )
        if_less, if_equal, if_greater = self.holds
        if_apart = if_less if left < right else if_greater
        if math.isfinite(left - right) and (if_equal if is_close else if_apart):
            return None
        return f"{self.text} does not hold: the sides are {left:.10g} and {right:.10g}"


def _term(node: ast.expr) -> Term:
    match node:
        case ast.Constant(value=int() | float() as value) if not isinstance(value, bool):
            return lambda _: float(value)
        case ast.Name() | ast.Attribute() if all(
            part.isidentifier() for part in ast.unparse(node).split(".")
        ):
            return lambda record: _field(record, ast.unparse(node))
        case ast.UnaryOp(op=ast.USub()):
            operand = _term(node.operand)
            return lambda record: -operand(record)
        case ast.Call(func=ast.Name(id="abs"), args=[argument], keywords=[]):
            inner = _term(argument)
            return lambda record: abs(inner(record))
        case ast.BinOp() if type(node.op) in _ARITHMETIC:
            apply, left, right = _ARITHMETIC[type(node.op)], _term(node.left), _term(node.right)
            return lambda record: apply(left(record), right(record))
        case _:
            raise ValueError(f"cannot hold `{ast.unparse(node)}`")


def _field(record: object, name: str) -> float:
    for part in name.split("."):
        record = mapping(record).get(part)
    if isinstance(record, bool) or not isinstance(record, int | float):
        raise ValueError(f"{name} is {'missing' if record is None else 'not a number'}")
    return float(record)
