"""What a measure's SQL expressions ask for, read from DuckDB's own syntax tree."""

import itertools
import json
import os
import re
from collections.abc import Iterable, Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import duckdb

from ..models.json_values import Json, mapping, sequence
from ..models.measures import Measure
from .definitions import Unmeasurable

_MOST_THREADS = 4  # each holds buffers of its own

_ADDITIVE = {"count", "count_star", "count_if", "countif", "sum", "fsum"}
_AGGREGATES = {*_ADDITIVE, "avg", "mean", "min", "max", "median", "quantile_cont", "quantile_disc"}
_OF_TEXT = (
    r"count$|!?~~|\|\||->|regexp_|string_|json_|(try_)?strp|lower|upper|len|trim|contains|replace"
    r"|starts_with|ends_with|prefix|suffix|substr|left|right|split|concat"
)
_EQUALITIES = ("EQUAL", "NOTEQUAL", "IN", "NOT_IN", "DISTINCT_FROM", "NOT_DISTINCT_FROM")
_CLOCKS = r"now|today|ago|(get_)?current_(date|(local)?time\w*)|(local|transaction_)timestamp"
_CHANCE = {"random", "uuid", "uuidv4", "uuidv7", "gen_random_uuid"}
_TABLES = r"read_(csv|json|ndjson|parquet)(_auto)?|unnest|range|generate_series"


# An in-memory DuckDB that can read the named files and nothing else.


class QueryFailed(Unmeasurable):
    """DuckDB's complaint, without the SQL that it quotes."""

    def __init__(self, error: Exception) -> None:
        super().__init__(str(error).partition("\n")[0][:300])


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literals(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


class Database:
    def __init__(self, timezone: str, scratch: Path, megabytes: int) -> None:
        self.zone, self._scratch, self._numbers = ZoneInfo(timezone), scratch, itertools.count()
        self._connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "allow_persistent_secrets": False,
                "python_enable_replacements": False,
                "memory_limit": f"{megabytes}MB",
                "temp_directory": "",  # it would spill into the project
                "threads": min(os.cpu_count() or 1, _MOST_THREADS),
            }
        )
        self._connection.execute(f"SET TimeZone = {literal(timezone)}")
        self._connection.execute("SET enable_progress_bar = false")

    def confine_to(self, files: Iterable[str]) -> None:
        """For good: no later statement can undo it."""
        self._connection.execute(
            f"SET allowed_paths = {literals(files)};"
            f"SET allowed_directories = {literals([str(self._scratch)])};"
            "SET enable_external_access = false; SET lock_configuration = true"
        )

    def select(self, query: str) -> list[tuple[Any, ...]]:
        """Anything but one SELECT is refused, since COPY could write to a readable file."""
        try:
            statements = self._connection.extract_statements(query)
            if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
                raise Unmeasurable("only an expression is allowed, and no statement")
            return self._connection.execute(statements[0]).fetchall()
        except (duckdb.Error, UnicodeError) as error:
            raise QueryFailed(error) from None

    def scratch_file(self) -> Path:
        """A new name, for a file that queries may read."""
        return self._scratch / str(next(self._numbers))


class Use(IntEnum):
    """What an expression needs a column to be. Of several uses, the highest decides."""

    TEXT = 0  # as the file spells it, so that the code 007 stays a code
    COMPARED = 1  # with a text
    VALUE = 2


class Plan(NamedTuple):
    measure: Measure
    uses: dict[str, Use]  # by each column's name in lower case
    names: set[str]  # those, and what the time may be made of
    other_sources: list[str]  # the texts in its subqueries, any of which may name a file
    is_additive: bool  # a part of the rows gives a part of the value, so it has a whole
    takes_filter: bool  # its value is one aggregate, so it can share a pass with others
    reads_clock: bool
    time_fault: str  # why `time` is no expression, which matters unless it is a column's name


def plan_of(database: Database, measure: Measure) -> Plan:
    texts = {"of": measure.of, "where": measure.where, "value": measure.aggregate}
    trees = {key: _tree_of(database, key, text) for key, text in texts.items() if text}
    uses: dict[str, Use] = {}
    for name, use in _column_uses(list(trees.values()), {}):
        uses[name] = max(use, uses.get(name, use))
    names, time_fault = set(uses), ""
    if measure.time:
        names.add(measure.time.lower())
        try:
            trees["time"] = _tree_of(database, "time", measure.time)
            names.update(name for name, _ in _column_uses(trees["time"], {}))
        except Unmeasurable as cause:
            time_fault = str(cause)
    nodes = list(_nodes(list(trees.values())))
    value = trees["value"]
    is_bare_call = measure.aggregate[0].isalpha() and "filter" not in value
    return Plan(
        measure,
        uses,
        names,
        sorted({text for node in nodes for text in _sources_in(node)}),
        _is_additive(value),
        is_bare_call and _function(value) in _AGGREGATES,
        any(re.fullmatch(_CLOCKS, name) for name in {*names, *map(_function, nodes)}),
        time_fault,
    )


@cache  # measures of one file repeat one another
def _tree_of(database: Database, key: str, text: str) -> Json:
    def parsed(query: str) -> Json:
        options = "skip_null := true, skip_empty := true, skip_default := true"
        ((tree,),) = database.select(f"SELECT json_serialize_sql({literal(query)}, {options})")
        return json.loads(tree)

    # In brackets it can hold no clause, and out of them it cannot close one of ours.
    bare, bracketed = parsed(f"SELECT {text}"), parsed(f"SELECT (\n{text}\n)")
    if cause := bare.get("error_message") or bracketed.get("error_message"):
        raise Unmeasurable(f"`{key}` is not one SQL expression: {cause}")
    selected = sequence(bare["statements"][0]["node"].get("select_list"))
    if len(selected) != 1:
        raise Unmeasurable(f"`{key}` is not one SQL expression")
    tree = mapping(selected[0])
    for node in _nodes(tree):
        if _function(node) in _CHANCE or "sample" in node:
            raise Unmeasurable(f"`{key}` depends on chance, so it gives no figure")
        if node.get("type") == "TABLE_FUNCTION":
            called = _function(node["function"])
            if not re.fullmatch(_TABLES, called):
                raise Unmeasurable(f"`{key}` may not call {called}")
    return tree


def _nodes(tree: object) -> Iterator[Json]:
    if node := mapping(tree):
        yield node
    for child in (*node.values(), *sequence(tree)):
        yield from _nodes(child)


def _function(node: Json) -> str:
    return node.get("function_name", "").lower()


def _text_constant(node: Json) -> str | None:
    constant = mapping(node.get("literal"))
    return constant.get("text", "") if constant.get("kind") == "STRING" else None


def _sources_in(node: Json) -> Iterator[str]:
    if node.get("type") == "BASE_TABLE":
        yield node["table_name"]
    elif node.get("type") == "TABLE_FUNCTION":
        first_argument = sequence(node["function"].get("arguments"))[:1]
        yield from filter(None, map(_text_constant, _nodes(first_argument)))


def _column_uses(tree: object, parent: Json) -> Iterator[tuple[str, Use]]:
    node = mapping(tree)
    if node.get("class") == "COLUMN_REF":
        yield node["column_names"][0].lower(), _use_in(parent)
    for child in (*node.values(), *sequence(tree)):
        yield from _column_uses(child, node if "class" in node else parent)


def _use_in(parent: Json) -> Use:
    kind, function = parent.get("type", ""), _function(parent)
    if re.match(_OF_TEXT, function):
        return Use.TEXT
    if parent.get("try_cast") or kind in ("OPERATOR_IS_NULL", "OPERATOR_IS_NOT_NULL"):
        return Use.TEXT
    operands = parent.get("children") or [parent.get("left"), parent.get("right")]
    has_text = any(_text_constant(mapping(operand)) is not None for operand in operands)
    is_equality = kind.removeprefix("COMPARE_") in _EQUALITIES
    return Use.COMPARED if has_text and is_equality else Use.VALUE


def _is_additive(value: Json) -> bool:
    """A count or a sum, perhaps rounded or in another unit, as in `sum(cents) / 100`."""
    if _function(value) in _ADDITIVE:
        return True
    if _function(value) not in ("round", "/", "*"):
        return False
    first, *others = [argument["expression"] for argument in value.get("arguments", ())] or [{}]
    return _is_additive(first) and all(other["class"] == "CONSTANT" for other in others)
