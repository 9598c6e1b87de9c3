"""What a measure's SQL expressions ask of each column, read from DuckDB's own syntax tree.

The tree is written out again with each column in the reading that its place calls for, and with
a blank meant as people mean it: it is not "refunded".
"""

import json
import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cache
from typing import NamedTuple

from ..models.json_values import Json, mapping, sequence
from .database import Database, literal
from .job import Request, Unmeasurable

_ADDITIVE = {"count", "count_star", "count_if", "countif", "sum", "fsum"}
_ARITHMETIC = {"round", "abs", "floor", "ceil", "*", "/", "//", "%"}
_OF_NUMBERS = {"sum", "fsum", "avg", "mean", *_ARITHMETIC}
_AGGREGATES = {*_ADDITIVE, "avg", "mean", "min", "max", "median", "quantile_cont", "quantile_disc"}
_OF_TRUTHS = {"count_if", "countif", "bool_or", "bool_and"}
# These give back one of their arguments.
_CHOOSING = r"min|max|median|quantile\w*|mode|any_value|first|last|greatest|least|if|nullif|ifnull"
_OF_TEXT = (
    r"!?~~|\|\||regexp_|string_|str_split|lower|upper|len|[lr]?trim|contains|replace|strip_accents"
    r"|starts_with|ends_with|prefix|suffix|substr|left|right|split|concat|instr|position|strpos"
)
_OF_TEXT_OR_NULL = r"->|json_|(try_)?strp"
_EQUALITIES = ("EQUAL", "NOTEQUAL", "IN", "NOT_IN", "DISTINCT_FROM", "NOT_DISTINCT_FROM")
_CLOCK_NAMES = r"(get_)?current_(date|(local)?time\w*)|(local|transaction_)time(stamp)?"
_CLOCKS = rf"now|today|tomorrow|yesterday|ago|age|{_CLOCK_NAMES}"
_CHANCE = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"}
_TABLES = r"read_(csv|json|ndjson|parquet)(_auto)?|unnest|range|generate_series"
_FALSE = {
    "class": "CONSTANT",
    "type": "VALUE_CONSTANT",
    "literal": {"kind": "BOOLEAN", "text": "false"},
}


class Need(Enum):
    """What a place in an expression needs a column to be."""

    TEXT = auto()  # as the file spells it, so that the code 007 stays a code. A blank is ''
    TEXT_OR_NULL = auto()
    PRESENCE = auto()  # the same, but n/a is NULL too
    TRUTH = auto()  # a blank is false
    NUMBER = auto()
    TIME = auto()
    VALUE = auto()  # a time, a number or a truth value if any of its cells is one
    ALIKE = auto()  # one of those if all of its cells are


class ColumnUse(NamedTuple):
    column: str  # in lower case, with dots if it is nested
    need: Need
    may_be_zero: bool = False  # a blank number here may mean 0, or nothing

    @property
    def name(self) -> str:
        """The name of the view's column that holds this reading."""
        return f"${self.need.name} {self.may_be_zero} {self.column}"


class Expression(NamedTuple):
    sql: str = "true"
    uses: frozenset[ColumnUse] = frozenset()
    inner_names: frozenset[str] = frozenset()  # in subqueries and lambdas, so perhaps no columns
    texts: frozenset[str] = frozenset()  # its text constants
    sources: frozenset[str] = frozenset()  # those of its subqueries that may name a file
    reads_clock: bool = False
    is_additive: bool = False  # a part of the rows gives a part of the value, so it has a whole
    takes_filter: bool = False  # it is one aggregate, so it can share a pass with others
    told_apart: frozenset[str] = frozenset()  # the columns whose distinct values it takes

    @property
    def columns(self) -> frozenset[str]:
        return frozenset(use.column for use in self.uses)


class Naming(NamedTuple):
    """A `time` or a `key`: a column's title as it stands, or else an expression of raw cells."""

    text: str = ""
    expression: Expression = Expression()
    fault: str = ""  # why it is no expression

    @property
    def names(self) -> frozenset[str]:
        return self.expression.columns.union([self.text.lower()] if self.text else [])


class Plan(NamedTuple):
    request: Request
    of: Expression
    where: Expression
    value: Expression
    time: Naming
    key: Naming

    @property
    def expressions(self) -> tuple[Expression, ...]:
        return self.of, self.where, self.value, self.time.expression, self.key.expression

    @property
    def uses(self) -> frozenset[ColumnUse]:
        return self.of.uses | self.where.uses | self.value.uses

    @property
    def has_whole(self) -> bool:
        return self.value.is_additive and bool(self.request.where)

    @property
    def counts(self) -> str:
        """SQL for whether a row is behind the figure."""
        return f"({self.of.sql} AND {self.where.sql})" if self.request.where else self.of.sql

    @property
    def matters(self) -> str:
        """SQL for whether it is behind the figure or its whole."""
        return self.of.sql if self.has_whole else self.counts


def plan_of(database: Database, request: Request) -> Plan:
    def condition(key: str, text: str) -> Expression:
        return _compile_expression(database, key, text, Need.TRUTH) if text else Expression()

    def naming(key: str, text: str) -> Naming:
        try:
            return (
                Naming(text, _compile_expression(database, key, text, None)) if text else Naming()
            )
        except Unmeasurable as cause:
            return Naming(text, fault=str(cause))

    return Plan(
        request,
        condition("of", request.of),
        condition("where", request.where),
        _compile_expression(database, "value", request.value, Need.NUMBER),
        naming("time", request.source.time),
        naming("key", request.source.key),
    )


@cache  # measures of one file repeat one another
def _compile_expression(database: Database, key: str, text: str, need: Need | None) -> Expression:
    """Parse an expression and rewrite its columns as their readings, unless `need` is None."""
    statement = _parse_expression(database, key, text)
    selected = statement["statements"][0]["node"]["select_list"]
    if key == "time":
        selected[0] = _strip_time_conversion(selected[0])
    (tree,) = selected
    nodes = list(_nodes(tree))
    _refuse_what_gives_no_figure(key, nodes)
    texts = frozenset(filter(None, map(_text_constant, nodes)))
    words = {*map(_function, nodes), *map(_column, nodes), *map(str.lower, texts)}
    distinct = [node for node in nodes if node.get("distinct") or "distinct" in _function(node)]
    told_apart = frozenset(map(_column, _nodes(distinct)))
    uses: set[ColumnUse] = set()
    _point_at_readings(tree, need, False, uses)
    tree.pop("alias", None)
    ((query,),) = database.select(f"SELECT json_deserialize_sql({literal(json.dumps(statement))})")
    return Expression(
        f"({query.removeprefix('SELECT ')})",
        frozenset(uses),
        frozenset(map(_column, nodes)) - {"", *(use.name.lower() for use in uses)},
        texts,
        frozenset(source for node in nodes for source in _sources_in(node)),
        any(re.fullmatch(_CLOCKS, word) for word in words),
        _is_additive(tree),
        _function(tree) in _AGGREGATES and "filter" not in tree,
        told_apart.intersection(use.column for use in uses),
    )


def _parse_expression(database: Database, key: str, text: str) -> Json:
    def parsed(query: str) -> Json:
        options = "skip_null := true, skip_empty := true, skip_default := true"
        ((tree,),) = database.select(f"SELECT json_serialize_sql({literal(query)}, {options})")
        return json.loads(tree)

    # In brackets it can hold no clause, and out of them it cannot close one of ours.
    bare, bracketed = parsed(f"SELECT {text}"), parsed(f"SELECT (\n{text}\n)")
    complaint = bare.get("error_message") or bracketed.get("error_message")
    if not complaint and len(bare["statements"][0]["node"].get("select_list", ())) == 1:
        return bare
    near = re.search(r'near "(.{1,30})"', complaint or "")
    raise Unmeasurable(
        f"`{key}` is not one SQL expression{f': it goes wrong at {near[1]}' if near else ''}. "
        'A text stands in single quotes, and a column such as "Posted At" in double quotes'
    )


def _strip_time_conversion(time: Json) -> Json:
    """`at::TIMESTAMP` and `epoch_ms(at)` lose the zone, so the cell is read without them."""
    if time["type"] == "OPERATOR_CAST" and _need_of_cast(time) == Need.TIME:
        return time["child"]
    if _function(time) in ("epoch_ms", "to_timestamp") and len(time.get("arguments", ())) == 1:
        return time["arguments"][0]["expression"]
    return time


def _refuse_what_gives_no_figure(key: str, nodes: list[Json]) -> None:
    for node in nodes:
        if _function(node) in _CHANCE or "sample" in node:
            raise Unmeasurable(f"`{key}` depends on chance, so it gives no figure")
        if node.get("type") == "TABLE_FUNCTION":
            called = _function(node["function"])
            if not re.fullmatch(_TABLES, called):
                raise Unmeasurable(f"`{key}` may not call {called}")


def _point_at_readings(
    tree: object, need: Need | None, may_be_zero: bool, uses: set[ColumnUse]
) -> None:
    """Rename each column of the tree to the reading that it needs, and add that to `uses`."""
    node = mapping(tree)
    kind = node.get("type", "")
    if column := _column(node):
        if not re.fullmatch(_CLOCK_NAMES, column):
            use = ColumnUse(column, need or Need.TEXT_OR_NULL, may_be_zero)
            node["column_names"] = [use.name if need else column]
            uses.add(use)
        return
    if kind == "LAMBDA":
        return
    if "class" in node and need:
        passes_blank_on = kind == "OPERATOR_CAST" or _function(node) in _ARITHMETIC
        is_set_against = kind.startswith("COMPARE_") or _function(node) in ("+", "-")
        may_be_zero = is_set_against or (may_be_zero and passes_blank_on)
        need = _need_of_operands(node, need)
    conditions = [node.get("filter"), node.get("when_expr")]
    if _function(node) == "if":
        conditions += node.get("arguments", ())[:1]
    for child in (*node.values(), *sequence(tree)):
        if child is not node.get("subquery"):
            is_condition = need and any(child is condition for condition in conditions)
            _point_at_readings(child, Need.TRUTH if is_condition else need, may_be_zero, uses)
    if kind == "COMPARE_NOTEQUAL":
        node["type"] = "COMPARE_DISTINCT_FROM"
    elif kind == "OPERATOR_NOT":
        known = [*node["children"], _FALSE]
        node["children"] = [{"class": "OPERATOR", "type": "OPERATOR_COALESCE", "children": known}]


def _need_of_operands(node: Json, own: Need) -> Need:
    kind, function = node["type"], _function(node)
    keeps_null = own in (Need.TEXT_OR_NULL, Need.PRESENCE)
    if kind.startswith("CONJUNCTION") or kind == "OPERATOR_NOT" or function in _OF_TRUTHS:
        return Need.TRUTH
    if kind in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL") or function == "count":
        return Need.PRESENCE
    if kind == "OPERATOR_CAST":
        return _need_of_cast(node)
    if kind.startswith("COMPARE_") or kind == "SUBQUERY":
        return _need_of_comparison(node)
    if kind in ("OPERATOR_COALESCE", "CASE_EXPR") or re.fullmatch(_CHOOSING, function):
        return {Need.TEXT: Need.TEXT_OR_NULL, Need.TRUTH: Need.VALUE}.get(own, own)
    if re.match(_OF_TEXT, function):
        return Need.TEXT_OR_NULL if keeps_null and function != "||" else Need.TEXT
    if re.match(_OF_TEXT_OR_NULL, function) or function == "row":
        return Need.TEXT_OR_NULL
    if function in _OF_NUMBERS or (function in ("+", "-") and own == Need.NUMBER):
        return Need.NUMBER
    return Need.VALUE


def _need_of_cast(node: Json) -> Need:
    """What a cast reads its cell as. Left alone, `try_cast` would pass over $1,000.00."""
    target = mapping(node.get("type_expr")).get("type_name", "").upper()
    if target in ("VARCHAR", "TEXT", "JSON", "TIME"):
        return Need.TEXT_OR_NULL
    if target.startswith(("DATE", "TIMESTAMP")):
        return Need.TIME
    return Need.TRUTH if target.startswith("BOOL") else Need.NUMBER


def _need_of_comparison(node: Json) -> Need:
    """What a comparison reads a column as, judged by the constant on its other side."""
    operands = [*node.values(), *node.get("children", ())]
    constants = [mapping(mapping(operand).get("literal")) for operand in operands]
    constant = mapping(next(filter(None, constants), None))
    is_equality = node.get("comparison_type", node["type"]).removeprefix("COMPARE_") in _EQUALITIES
    match constant.get("kind"):
        case "BOOLEAN":
            return Need.TRUTH
        case "INTEGER" | "NUMERIC":
            return Need.NUMBER
        case "STRING" if is_equality:
            is_typed = re.fullmatch(r"(?i)true|false|\d{4}-\d\d-\d\d.*", constant.get("text", ""))
            return Need.ALIKE if is_typed else Need.TEXT
        case _:
            return Need.ALIKE if is_equality else Need.VALUE


def _nodes(tree: object) -> Iterator[Json]:
    if node := mapping(tree):
        yield node
    for child in (*node.values(), *sequence(tree)):
        yield from _nodes(child)


def _function(node: Json) -> str:
    return node.get("function_name", "").lower()


def _column(node: Json) -> str:
    return ".".join(node["column_names"]).lower() if node.get("class") == "COLUMN_REF" else ""


def _text_constant(node: Json) -> str | None:
    constant = mapping(node.get("literal"))
    return constant.get("text", "") if constant.get("kind") == "STRING" else None


def _sources_in(node: Json) -> Iterator[str]:
    if node.get("type") == "BASE_TABLE":
        yield node["table_name"]
    elif node.get("type") == "TABLE_FUNCTION":
        first_argument = sequence(node["function"].get("arguments"))[:1]
        yield from filter(None, map(_text_constant, _nodes(first_argument)))


def _is_additive(value: Json) -> bool:
    """Whether it is a count or a sum, perhaps rounded or scaled as `sum(cents) / 100` is."""
    if _function(value) in _ADDITIVE:
        return True
    if _function(value) not in ("round", "/", "*"):
        return False
    first, *others = [argument["expression"] for argument in value.get("arguments", ())] or [{}]
    return _is_additive(first) and all(other["class"] == "CONSTANT" for other in others)
