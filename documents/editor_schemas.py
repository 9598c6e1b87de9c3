"""JSON Schemas for editors and agents. They describe shape alone; the check has the last word."""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, NoDefault
from pydantic_core import core_schema

from ..models.base import Model
from ..models.choices import SCHEMA_NAMES
from ..models.draft import Draft
from ..models.json_values import Json
from ..models.measures import Measure
from ..models.policy import Policy
from ..models.protocol import ProtocolFile

SCHEMAS: dict[str, Any] = dict(
    zip(SCHEMA_NAMES, (Draft, Policy, ProtocolFile, dict[str, Measure]), strict=True)
)

_SCALARS = ["string", "number", "boolean"]
# What may stand in place of a mapping.
_SHORTHANDS = {"Item": _SCALARS, "FloorSetting": ["integer"], "MediumPolicy": ["string"]}
# A model reads without these, so that the check can go on and say all else that is wrong.
_REQUIRED = {
    "Draft": ["week", "media"],
    "Item": ["text"],
    "Try": ["text", "operation", "mechanization", "mechanized"],
    "Mechanization": ["kind", "note"],
    "Mechanized": ["status", "what"],
    "Measure": ["from"],
    "ProtocolFile": ["rules"],
    "ProtocolRule": ["id", "why"],
}


def json_schema(name: str) -> Json:
    schema = TypeAdapter[Any](SCHEMAS[name]).json_schema(schema_generator=_AsPeopleWrite)
    return {"$schema": _AsPeopleWrite.schema_dialect, **schema, "title": f"Retrogate {name}"}


class _AsPeopleWrite(GenerateJsonSchema):
    """Any key may be left blank, and text is text even where it looks like a number."""

    def str_schema(self, schema: core_schema.StringSchema) -> Json:
        return {"type": [*_SCALARS, "null"]}

    def int_schema(self, schema: core_schema.IntSchema) -> Json:
        return _or_blank(super().int_schema(schema))

    def bool_schema(self, schema: core_schema.BoolSchema) -> Json:
        return _or_blank(super().bool_schema(schema))

    def list_schema(self, schema: core_schema.ListSchema) -> Json:
        return _or_blank(super().list_schema(schema))

    def dict_schema(self, schema: core_schema.DictSchema) -> Json:
        return _or_blank(super().dict_schema(schema))

    def model_schema(self, schema: core_schema.ModelSchema) -> Json:
        model: type[Model] = schema["cls"]
        name, generated = model.__name__, super().model_schema(schema)
        for key, field in generated["properties"].items():
            if description := model.description_of(key):
                field["description"] = description
        return generated | {
            "type": ["object", "null", *_SHORTHANDS.get(name, ())],
            "required": _REQUIRED.get(name, []),
        }

    def get_default_value(self, schema: core_schema.WithDefaultSchema) -> object:
        """A default is shown only if it says something."""
        default = super().get_default_value(schema)
        return default if default and not isinstance(default, Model) else NoDefault

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _or_blank(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}
