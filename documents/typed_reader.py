"""Reading plain data into a `Model`. A bad value is reported and left out, and the rest is read.

msgspec alone stops at the first error, and the writer of a file should get them all in one pass.
"""

import math
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin

import msgspec
from msgspec import Meta

from ..models.base import TOOL_WRITTEN, FieldError, InvalidValue, Model, Parsed
from ..models.json_values import mapping, sequence
from ..models.paths import TreePath
from ..models.text import closest, did_you_mean, quoted, slug, visible

ModelT = TypeVar("ModelT", bound=Model)

_TRUE, _FALSE = ("true", "t", "yes", "y", "on", "1"), ("false", "f", "no", "n", "off", "0")
_EXPECTED: dict[object, tuple[str, str]] = {
    str: ("text", "Put the text in quotes, or write it after `|` on lines of its own."),
    list: ("a list", "Write each entry on its own line, after `- `."),
    dict: ("a mapping", "Write each entry on its own line, as `name:`."),
    int: ("a whole number", "Write it in digits."),
    float: ("a number", "Write it in digits."),
    bool: ("true or false", "Write one of the two."),
}


def read_leniently(model: type[ModelT], data: object) -> tuple[ModelT, list[FieldError]]:
    """As much of a person's file as fits the model, and an error for each part that does not."""
    reader = _Reader(is_row=False)
    return reader.entry(_field_type(model), data, ()), reader.errors


def read_stored(model: type[ModelT], data: object) -> ModelT:
    """As much of a ledger row as fits the model. A malformed part counts as absent."""
    return _Reader(is_row=True).entry(_field_type(model), data, ())


def written_keys(model: type[Model]) -> list[str]:
    """The keys that a person may write."""
    return list(_fields_of(model, is_row=False))


def models_in(annotation: Any) -> list[type[Model]]:
    """Every model that a person may write within a value of this type, its own first."""
    field_type = _field_type(annotation)
    if field_type.kind in (list, dict):
        return models_in(field_type.arguments[-1])
    if not field_type.is_model:
        return []
    keys = written_keys(field_type.kind)
    fields = (info for info in msgspec.structs.fields(field_type.kind) if info.encode_name in keys)
    return [field_type.kind, *(inner for info in fields for inner in models_in(info.type))]


class _FieldType(NamedTuple):
    """An annotation, taken apart."""

    kind: Any  # a class, Literal or Any
    arguments: tuple[Any, ...]
    notes: tuple[object, ...]  # from Annotated

    @property
    def is_model(self) -> bool:
        return isinstance(self.kind, type) and issubclass(self.kind, Model)


@cache
def _field_type(annotation: Any) -> _FieldType:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        inner = _field_type(arguments[0])
        return inner._replace(notes=inner.notes + arguments[1:])
    if origin in (Union, UnionType):
        return _field_type(next(member for member in arguments if member is not NoneType))
    return _FieldType(origin or annotation, arguments, ())


@cache
def _fields_of(model: type[Model], is_row: bool) -> dict[str, tuple[str, _FieldType]]:
    """For each key, the name and type of its field."""
    return {
        info.encode_name: (info.name, field_type)
        for info in msgspec.structs.fields(model)
        if TOOL_WRITTEN not in (field_type := _field_type(info.type)).notes or is_row
    }


class _Reader:
    def __init__(self, is_row: bool) -> None:
        self._is_row = is_row
        self.errors: list[FieldError] = []

    def entry(self, field_type: _FieldType, value: object, path: TreePath) -> Any:
        """An entry of a list or mapping. A bad item stays as a blank, to keep the rest in place."""
        read = self._field(field_type, value, path)
        return field_type.kind() if read is None and field_type.is_model else read

    def _field(self, field_type: _FieldType, value: object, path: TreePath) -> Any:
        """The value, or None if it is invalid."""
        try:
            read = self._value(field_type, value, path)
            for note in field_type.notes:
                read = _with_note_applied(note, read)
        except InvalidValue as error:
            self.errors.append(FieldError(path, f"{_name_of(path)} {error}", error.fix))
            return None
        return read

    def _value(self, field_type: _FieldType, value: object, path: TreePath) -> object:
        kind, given_kind = field_type.kind, type(value)
        if kind is given_kind is list:
            return list(self._entries(field_type, enumerate(sequence(value)), path).values())
        if kind is given_kind is dict:
            return self._entries(field_type, mapping(value).items(), path)
        if kind in (Any, given_kind):
            return value
        if kind is Literal:
            return _choice(value, field_type.arguments)
        if field_type.is_model:
            return self._model(field_type.kind, value, path)
        return _scalar(kind, value)

    def _entries(
        self, container: _FieldType, entries: Iterable[tuple[str | int, object]], path: TreePath
    ) -> dict[str | int, object]:
        entry_type = _field_type(container.arguments[-1])
        if entry_type.kind is Any:
            return dict(entries)
        read = ((step, self.entry(entry_type, value, (*path, step))) for step, value in entries)
        return {step: value for step, value in read if value is not None}

    def _model(self, model: type[Model], value: object, path: TreePath) -> Model:
        fields = _fields_of(model, self._is_row)
        if isinstance(value, str) and model.shorthand:
            value = {model.shorthand: value}
        if type(value) not in (dict, NoneType):
            fix = f"Its fields are: {', '.join(fields)}."
            raise InvalidValue(f"must be a mapping, not {_described(value)}", fix)
        values: dict[str, object] = {}
        for key, given in mapping(value).items():
            if key not in fields:
                self._note_unknown_key((*path, key), fields)
            elif given is not None:
                name, field_type = fields[key]
                values[name] = self._field(field_type, given, (*path, key))
        return model(**{name: read for name, read in values.items() if read is not None})

    def _note_unknown_key(self, path: TreePath, keys: Collection[str]) -> None:
        if not self._is_row:
            key = str(path[-1])
            fix = f"{did_you_mean(closest(key, keys))}The fields here are: {', '.join(keys)}."
            self.errors.append(FieldError(path, f"{quoted(key)} is not a known field", fix, True))


def _with_note_applied(note: object, value: object) -> object:
    if isinstance(note, Parsed):
        return note.parse(value)
    if isinstance(note, Meta):
        try:
            msgspec.convert(value, Annotated[type(value), note])
        except msgspec.ValidationError as error:
            bound = str(error).rpartition("`")[2]
            raise InvalidValue(f"must be{bound}", "Correct the value.") from None
    return value


def _choice(value: object, choices: tuple[str, ...]) -> str | None:
    """One of the choices, whatever its case or separators. None if it is blank."""
    if value in choices:
        return cast("str", value)
    fix = f"Use one of: {', '.join(choices)}."
    if not isinstance(value, str):
        raise InvalidValue("must be one word", fix)
    if not visible(value):
        return None
    for choice in choices:
        if slug(choice) == slug(value):
            return choice
    raise InvalidValue(f"cannot be {quoted(value)}", did_you_mean(closest(value, choices)) + fix)


def _scalar(kind: type, value: object) -> object:
    """A number or a boolean. In a YAML tree every scalar is text."""
    if kind is bool and str(value).lower() in _TRUE + _FALSE:
        return str(value).lower() in _TRUE
    if kind in (int, float) and isinstance(value, str | int | float):
        with suppress(ValueError, OverflowError):
            number = float(value)
            if math.isfinite(number) and (kind is float or number.is_integer()):
                return kind(number)
    expected, fix = _EXPECTED.get(kind, ("absent", "Remove it."))
    raise InvalidValue(f"must be {expected}, not {_described(value)}", fix)


def _name_of(path: TreePath) -> str:
    if not path:
        return "the file"
    if isinstance(path[-1], int):
        return f"entry {path[-1] + 1} of {path[-2]}"
    return path[-1]


def _described(value: object) -> str:
    if isinstance(value, str):
        return quoted(value, 30)
    if isinstance(value, list):
        return "a list"
    return "a mapping" if value else "empty"
