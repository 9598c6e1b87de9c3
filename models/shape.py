"""Validation that keeps going: a bad part is named and set aside, and the rest is read."""

import copy
from dataclasses import dataclass
from typing import Any, TypeVar, cast, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from .findings import Location
from .text import closest, did_you_mean, quoted, slug, visible


class Shape(BaseModel):
    """A mapping with camelCase keys, in which a key without a value is the same as no key."""

    model_config = ConfigDict(
        alias_generator=to_camel, extra="forbid", frozen=True, defer_build=True
    )

    @classmethod
    def expand(cls, data: object) -> object:
        """Turn a shorthand into the mapping that it stands for."""
        return data

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, data: object) -> object:
        data = {} if data is None else cls.expand(data)
        if not isinstance(data, dict):
            return data
        fields = cast("dict[str, object]", data)
        if None not in fields.values():
            return fields
        known = cls.field_keys()
        return {
            key: value for key, value in fields.items() if value is not None or key not in known
        }

    @classmethod
    def field_keys(cls) -> list[str]:
        return [field.alias or name for name, field in cls.__pydantic_fields__.items()]

    def to_json(self) -> dict[str, Any]:
        return self.model_dump(by_alias=True, exclude_defaults=True, mode="json")


def any_spelling_of(choices: tuple[str, ...]) -> BeforeValidator:
    """Read a choice whatever its case or separators; a blank one is not made yet."""
    by_slug = {slug(choice): choice for choice in choices}

    def choose(value: object) -> str | None:
        if value is None or (isinstance(value, str) and not visible(value)):
            return None
        if not isinstance(value, str):
            raise Unfit("must be one word", f"Use one of: {', '.join(choices)}.")
        if slug(value) not in by_slug:
            fix = f"{did_you_mean(closest(value, choices))}Use one of: {', '.join(choices)}."
            raise Unfit(f"cannot be {quoted(value)}", fix)
        return by_slug[slug(value)]

    return BeforeValidator(choose)


class Unfit(ValueError):
    """A validator's complaint, worded to follow the field's name."""

    def __init__(self, complaint: str, fix: str) -> None:
        super().__init__(complaint)
        self.fix = fix


@dataclass(frozen=True)
class Misfit:
    path: Location
    message: str
    fix: str
    is_unknown_key: bool = False


ShapeT = TypeVar("ShapeT", bound=Shape)


def salvage(shape: type[ShapeT], data: object) -> tuple[ShapeT, list[Misfit]]:
    """Read as much of the data as fits, and say what did not."""
    misfits: list[Misfit] = []
    while True:
        try:
            return shape.model_validate(data), misfits
        except ValidationError as failure:
            errors = failure.errors(include_url=False)
        misfits += (_describe(shape, error) for error in errors)
        # From the end, so that dropping a list's entry moves none that is still to be dropped.
        for error in reversed(errors):
            data = _without(data, error["loc"], error["type"] == "model_type")


def _without(data: Any, path: Location, hold_place: bool) -> Any:
    """The data less one value. An item leaves a gap, so its neighbours keep their numbers."""
    if not path or isinstance(data, str):
        return None
    data, step, rest = copy.copy(data), path[0], path[1:]
    if rest or hold_place:
        data[step] = _without(data[step], rest, hold_place)
    else:
        del data[step]
    return data


_EXPECTED = {
    "string_type": ("text", "Put the text in quotes, or write it after `|` on lines of its own."),
    "list_type": ("a list", "Write each entry on its own line, after `- `."),
    "dict_type": ("a mapping", "Write each entry on its own line, as `name:`."),
    "int_parsing": ("a whole number", "Write it in digits."),
    "bool_parsing": ("true or false", "Write one of the two."),
    "int_type": ("a whole number", "Write it in digits."),
}


def _describe(shape: type[Shape], error: ErrorDetails) -> Misfit:
    path, kind = error["loc"], error["type"]
    name = _name(path)
    if kind == "extra_forbidden":
        keys = _keys_at(shape, path[:-1])
        fix = f"{did_you_mean(closest(str(path[-1]), keys))}The fields here are: {', '.join(keys)}."
        return Misfit(path, f"{quoted(str(path[-1]))} is not a known field", fix, True)
    if kind == "model_type":
        fix = f"Its fields are: {', '.join(_keys_at(shape, path))}."
        return Misfit(path, f"{name} must be a mapping, not {_found(error['input'])}", fix)
    if kind in _EXPECTED:
        expected, fix = _EXPECTED[kind]
        return Misfit(path, f"{name} must be {expected}, not {_found(error['input'])}", fix)
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, Unfit):
        return Misfit(path, f"{name} {cause}", cause.fix)
    return Misfit(path, f"{name}: {error['msg']}", "Correct the value.")


def _name(path: Location) -> str:
    if not path:
        return "the file"
    return f"entry {path[-1] + 1} of {path[-2]}" if isinstance(path[-1], int) else path[-1]


def _found(value: object) -> str:
    if isinstance(value, str):
        return quoted(value, 30)
    return "a list" if isinstance(value, list) else "a mapping" if value else "empty"


def _keys_at(annotation: Any, path: Location) -> list[str]:
    if get_origin(annotation) in (list, dict):
        return _keys_at(get_args(annotation)[-1], path[1:])
    if get_args(annotation):
        return _keys_at(get_args(annotation)[0], path)
    shape = cast("type[Shape]", annotation)
    if not path:
        return shape.field_keys()
    fields = dict(zip(shape.field_keys(), shape.__pydantic_fields__.values(), strict=True))
    return _keys_at(fields[str(path[0])].annotation, path[1:])
