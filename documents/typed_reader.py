"""Reading plain data into a `Model`. A bad value is reported and left out, and the rest is read."""

from collections import defaultdict
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ..models.base import WRITTEN_BY_HAND, FieldError, InvalidValue, Model, bare_type, is_model
from ..models.json_values import mapping, sequence
from ..models.paths import TreePath
from ..models.text import closest, did_you_mean, quoted

ModelT = TypeVar("ModelT", bound=Model)

_NUMBER = ("a number", "Write it in digits.")
# By the first word of pydantic's name for the error.
_EXPECTED = {
    "string": ("text", "Put the text in quotes, or write it after `|` on lines of its own."),
    "list": ("a list", "Write each entry on its own line, after `- `."),
    "dict": ("a mapping", "Write each entry on its own line, as `name:`."),
    "int": ("a whole number", "Write it in digits."),
    "float": _NUMBER,
    "finite": _NUMBER,
    "bool": ("true or false", "Write one of the two."),
}
_BOUNDS = {
    "greater_than": "must be > {gt}",
    "greater_than_equal": "must be >= {ge}",
    "less_than_equal": "must be <= {le}",
    "too_short": "must be of length >= {min_length}",
}


def read_leniently(model: type[ModelT], data: object) -> tuple[ModelT, list[FieldError]]:
    """As much of a person's file as fits the model, and an error for each part that does not."""
    read, errors = _salvage(model, data, extra="forbid", context=WRITTEN_BY_HAND)
    return read, [
        _as_field_error(model, error) for error in errors if not _is_left_blank(model, error)
    ]


def read_stored(model: type[ModelT], data: object) -> ModelT:
    """As much of a ledger row as fits the model. A malformed or unknown part counts as absent."""
    return _salvage(model, data, extra="ignore")[0]


def _salvage(
    model: type[ModelT], data: object, **options: Any
) -> tuple[ModelT, list[ErrorDetails]]:
    """Validate, drop what failed, and try again."""
    errors: list[ErrorDetails] = []
    while True:
        try:
            return model.model_validate(data, by_name=False, **options), errors
        except ValidationError as failure:
            found = failure.errors(include_url=False)
        errors += found
        data = _drop_places([error["loc"] for error in found], data, model)
        if data is None:
            return model(), errors


def _drop_places(places: list[TreePath], data: object, data_type: Any) -> object:
    """The data less what is at these places, or None if it is at fault as a whole."""
    parts: dict[Any, object] = dict(mapping(data) or enumerate(sequence(data)))
    places_in: dict[str | int, list[TreePath]] = defaultdict(list)
    for place in places:
        if not place or place[0] not in parts:
            return None
        places_in[place[0]].append(place[1:])
    for step, inner_places in places_in.items():
        part_type = _type_at((step,), data_type)
        if (rest := _drop_places(inner_places, parts[step], part_type)) is not None:
            parts[step] = rest
        elif is_model(part_type) and not is_model(data_type):
            parts[step] = {}  # a bad item stays as a blank, so that the others keep their numbers
        else:
            del parts[step]
    return list(parts.values()) if isinstance(data, list) else parts


def _type_at(path: TreePath, annotation: Any) -> Any:
    """The type of what stands at a path within a value, with no `Annotated` or `| None`."""
    annotation = bare_type(annotation)
    if not path:
        return annotation
    if is_model(annotation):
        fields = {field.alias: field.annotation for field in annotation.model_fields.values()}
        return _type_at(path[1:], fields.get(path[0]))
    arguments = get_args(annotation)
    return _type_at(path[1:], arguments[-1]) if arguments else None


def _is_left_blank(model: type[Model], error: ErrorDetails) -> bool:
    """A known key with no value is the same as no key, and an item may be blank."""
    if error["input"] is not None or error["type"] == "extra_forbidden":
        return False
    return error["type"] == "model_type" or is_model(_type_at(error["loc"][:-1], model))


def _as_field_error(model: type[Model], error: ErrorDetails) -> FieldError:
    path = error["loc"]
    if error["type"] == "extra_forbidden":
        key, keys = str(path[-1]), _type_at(path[:-1], model).written_fields()
        fix = f"{did_you_mean(closest(key, keys))}The fields here are: {', '.join(keys)}."
        return FieldError(path, f"{quoted(key)} is not a known field", fix, is_unknown_key=True)
    complaint, fix = _complaint(model, error)
    return FieldError(path, f"{_name_of(path)} {complaint}", fix)


def _complaint(model: type[Model], error: ErrorDetails) -> tuple[str, str]:
    """What is wrong with a value, worded to follow its name, and the fix."""
    kind, details, given = error["type"], error.get("ctx", {}), _describe_value(error["input"])
    if isinstance(cause := details.get("error"), InvalidValue):
        return str(cause), cause.fix
    if kind == "model_type":
        keys = _type_at(error["loc"], model).written_fields()
        return f"must be a mapping, not {given}", f"Its fields are: {', '.join(keys)}."
    if kind in _BOUNDS:
        return _BOUNDS[kind].format_map(details), "Correct the value."
    if expectation := _EXPECTED.get(kind.partition("_")[0]):
        expected, fix = expectation
        return f"must be {expected}, not {given}", fix
    return f"cannot be read: {error['msg']}", "Correct the value."


def _name_of(path: TreePath) -> str:
    if not path:
        return "the file"
    if isinstance(path[-1], int):
        return f"entry {path[-1] + 1} of {path[-2]}"
    return path[-1]


def _describe_value(value: object) -> str:
    if isinstance(value, str):
        return quoted(value, 30)
    if isinstance(value, list):
        return "a list"
    return "a mapping" if value else "empty"
