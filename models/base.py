"""The base of every type that is read from a file. documents/typed_reader.py does the reading."""

import ast
import inspect
import math
import sys
from contextlib import suppress
from functools import cache
from itertools import pairwise
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, NamedTuple, Self, TypeVar, Union, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    TypeAdapter,
    ValidationInfo,
    model_serializer,
    model_validator,
)
from pydantic.alias_generators import to_camel
from pydantic.fields import FieldInfo
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import PydanticKnownError, PydanticUseDefault, to_json

from .json_values import Json
from .paths import TreePath
from .text import closest, did_you_mean, quoted, slug, visible

T = TypeVar("T")

WRITTEN_BY_HAND = "written by hand"  # the context of a validation of anything but a stored row


class Model(BaseModel):
    """A mapping with camelCase keys. Every field has a default, so a partial one can be read.

    The text under a field is its description, which editors and agents get from the schema.
    """

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        alias_generator=to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @classmethod
    def written_fields(cls) -> dict[str, FieldInfo]:
        """The fields that a person may write, by their keys."""
        fields = cls.model_fields.values()
        return {str(field.alias): field for field in fields if _TOOLS_OWN not in field.metadata}

    @classmethod
    def description_of(cls, key: str) -> str:
        """The text under a field. It is read from the source only now, as few commands need it."""
        name = next(name for name, field in cls.model_fields.items() if field.alias == key)
        owner = next(base for base in cls.__mro__ if name in inspect.get_annotations(base))
        return _descriptions_in(owner.__module__).get((owner.__name__, name), "")

    def to_json(self) -> Json:
        """As it is stored: without the fields that have their defaults."""
        return self.model_dump(exclude_defaults=True)

    def with_changes(self, **changes: object) -> Self:
        """A copy. `model_copy` alone would keep what cached properties made of the old values."""
        copy = self.model_copy(update=changes)
        for name in vars(copy).keys() - self.__pydantic_fields__.keys():
            object.__delattr__(copy, name)
        return copy


@cache
def _descriptions_in(module: str) -> dict[tuple[str, str], str]:
    """The text under each field of a module's classes, by the class's and the field's names."""
    tree = ast.parse(inspect.getsource(sys.modules[module]))
    descriptions: dict[tuple[str, str], str] = {}
    for model in (node for node in tree.body if isinstance(node, ast.ClassDef)):
        for statements in pairwise(model.body):
            match statements:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    descriptions[model.name, name] = inspect.cleandoc(text)
                case _:
                    pass
    return descriptions


class StoredInFull(Model):
    """A model that is stored with its defaults too."""

    @model_serializer
    def _every_field(self) -> Json:
        fields = type(self).model_fields.items()
        return {str(info.alias): getattr(self, name) for name, info in fields if not info.exclude}


class WithShorthand(Model):
    """A model for which a bare text may stand."""

    shorthand: ClassVar[str]  # the key that the text is taken for

    @model_validator(mode="before")
    @classmethod
    def _expanded(cls, given: object) -> object:
        return {cls.shorthand: given} if isinstance(given, str) else given


def is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, Model)


def bare_type(annotation: Any) -> Any:
    """The type with no `Annotated` or `| None` around it."""
    while get_origin(annotation) in (Annotated, Union, UnionType):
        annotation = next(inner for inner in get_args(annotation) if inner is not NoneType)
    return annotation


class InvalidValue(ValueError):
    """What a validator finds wrong with a value, worded to follow the field's name."""

    def __init__(self, complaint: str, fix: str) -> None:
        super().__init__(complaint)
        self.fix = fix


class FieldError(NamedTuple):
    path: TreePath
    message: str
    fix: str
    is_unknown_key: bool = False


def _refuse_by_hand(value: object, info: ValidationInfo) -> object:
    if info.context == WRITTEN_BY_HAND:
        raise PydanticKnownError("extra_forbidden")
    return value


_TOOLS_OWN = BeforeValidator(_refuse_by_hand)
# A field that a ledger row may hold and a draft may not.
ToolWritten = SkipJsonSchema[Annotated[T, _TOOLS_OWN]]


def any_spelling_of(choices: tuple[str, ...]) -> BeforeValidator:
    """Reads one of the choices, whatever its case or separators. A blank one is not made yet."""
    by_slug = {slug(choice): choice for choice in choices}
    fix = f"Use one of: {', '.join(choices)}."

    def choose(value: object) -> object:
        if value in choices:
            return value
        if value is None or (isinstance(value, str) and not visible(value)):
            raise PydanticUseDefault
        if not isinstance(value, str):
            raise InvalidValue("must be one word", fix)
        if slug(value) not in by_slug:
            hint = did_you_mean(closest(value, choices))
            raise InvalidValue(f"cannot be {quoted(value)}", hint + fix)
        return by_slug[slug(value)]

    return BeforeValidator(choose)


def _in_plain_digits(value: object) -> object:
    if isinstance(value, str):
        with suppress(ValueError):
            if math.isfinite(number := float(value)):
                return str(int(number)) if number.is_integer() else str(number)
    return value


# Lets a number be typed in full-width digits, or as 1e3. It goes after the number's bounds.
ANY_DIGITS = BeforeValidator(_in_plain_digits)


# The tool's own values as JSON, for its local files and its other processes.


def encoded(value: object, indent: int | None = None) -> bytes:
    """A dataclass or a model becomes an object, and a NamedTuple an array. Raises ValueError."""
    return to_json(value, indent=indent, inf_nan_mode="null")


def decoded(data: bytes, type_: type[T]) -> T:
    """Raises ValueError if the data is no JSON of that type."""
    return _adapter(type_).validate_json(data)


@cache
def _adapter(type_: type) -> TypeAdapter[Any]:
    return TypeAdapter(type_)
