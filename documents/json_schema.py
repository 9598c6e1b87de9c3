"""JSON Schema, with nothing ever fetched."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, cast

from jsonschema import Draft7Validator, Draft202012Validator, ValidationError, validators
from referencing import Registry
from referencing.exceptions import Unresolvable

from ..models.json_values import Json, mapping, sequence
from ..models.paths import TreePath, dotted
from ..models.text import closest, did_you_mean, one_line

_BY_NAME = ("properties", "patternProperties", "$defs", "definitions")
_ANNOTATIONS = {
    "minContains",
    "maxContains",
    "title",
    "description",
    "default",
    "examples",
    "then",
    "else",
    "definitions",
    "deprecated",
}


def _dialect(schema: Json) -> Any:
    named = {"$schema": str(schema.get("$schema", ""))}
    return cast("Any", validators).validator_for(named, default=Draft202012Validator)


def schema_faults(schema: Json) -> Iterator[tuple[TreePath, str]]:
    dialect = _dialect(schema)
    checker = dialect(dialect.META_SCHEMA, format_checker=dialect.FORMAT_CHECKER)
    for error in checker.iter_errors(schema):
        yield tuple(error.absolute_path), _shorten(error.message)
    for path, reference in _references(schema, ()):
        if not reference.startswith("#"):
            yield path, f"{_shorten(reference)} is outside this schema, and nothing is fetched"
    # JSON Schema ignores a word that it does not know, so a slip would switch the rule off.
    for path, part in _subschemas(schema, ()):
        for key in part.keys() - _keywords(dialect).keys() - _ANNOTATIONS:
            if not key.startswith(("$", "x-")) and (near := closest(key, dialect.VALIDATORS, 0.85)):
                yield (*path, key), f"{key} is no keyword. {did_you_mean(near).rstrip('? ')}"


def _subschemas(schema: Json, path: TreePath) -> Iterator[tuple[TreePath, Json]]:
    yield path, schema
    for key, value in schema.items():
        children = mapping(value).items() if key in _BY_NAME else enumerate(sequence(value))
        if key in _BY_NAME or key in ("allOf", "anyOf", "oneOf", "prefixItems"):
            for step, child in children:
                yield from _subschemas(mapping(child), (*path, key, step))
        elif key in ("not", "if", "then", "else", "items", "contains", "additionalProperties"):
            yield from _subschemas(mapping(value), (*path, key))


def _references(value: object, path: TreePath) -> Iterator[tuple[TreePath, str]]:
    for step, child in (*mapping(value).items(), *enumerate(sequence(value))):
        if step in ("$ref", "$dynamicRef") and isinstance(child, str):
            yield (*path, step), child
        yield from _references(child, (*path, step))


def unchecked_in(schema: Json) -> Iterator[str]:
    """The parts of a sound schema that have no effect."""
    keywords, formats = _keywords(_dialect(schema)), Draft202012Validator.FORMAT_CHECKER.checkers
    of_any_dialect = {*Draft7Validator.VALIDATORS, *Draft202012Validator.VALIDATORS}
    for _, part in _subschemas(schema, ()):
        if isinstance(name := part.get("format"), str) and name not in formats:
            yield f"the format {_shorten(name)} is not checked. Use a pattern"
        for key in sorted((part.keys() & of_any_dialect) - keywords.keys()):
            yield f"{key} is not checked: it belongs to another version of JSON Schema"


def _keywords(dialect: Any) -> dict[str, Any]:
    older = {"dependencies": Draft7Validator.VALIDATORS["dependencies"]}
    return older | dict[str, Any](dialect.VALIDATORS) | {"multipleOf": _multiple_of}


def _multiple_of(validator: Any, step: float, value: object, _: object) -> Iterator[Exception]:
    """Check `multipleOf` in decimal. In binary, 19.99 is no multiple of 0.01."""
    if validator.is_type(value, "number") and Fraction(str(value)) % Fraction(str(step)):
        yield ValidationError(f"{value} is not a multiple of {step}")


class SchemaValidator:
    def __init__(self, schema: Json) -> None:
        dialect = _dialect(schema)
        as_meant = cast("Any", validators).extend(dialect, _keywords(dialect))
        # A `$ref` to a schema that names its dialect would bring the plain dialect back.
        schema = {key: value for key, value in schema.items() if key != "$schema"}
        if schema.keys() & {"required", "properties"}:  # or `null` would have every field
            schema.setdefault("type", "object")
        formats = Draft202012Validator.FORMAT_CHECKER
        self._validator = as_meant(schema, registry=Registry[Any](), format_checker=formats)

    def failures(self, record: object) -> list[str]:
        try:
            return [_describe_error(error) for error in self._validator.iter_errors(record)]
        except (Unresolvable, RecursionError, AttributeError, TypeError, ValueError) as cause:
            return [f"the schema cannot be applied: {_shorten(str(cause))}"]


def _describe_error(error: Any) -> str:
    place = dotted(tuple(error.absolute_path))
    message = _shorten(error.message)
    fields = sequence(mapping(error.validator_value).get("required"))
    if error.validator == "not" and fields:
        message = f"{' with '.join(map(str, fields))} is not allowed"
    return f"{place}: {message}" if place else message


def _shorten(message: str) -> str:
    line = one_line(message)
    return line if len(line) <= 200 else f"{line[:80]}…{line[-120:]}"
