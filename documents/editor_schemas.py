"""JSON Schemas for editors. They describe shape alone; the validator has the last word."""

import msgspec

from ..models.base import Model
from ..models.draft import Draft
from ..models.json_values import Json
from ..models.measures import Measure
from ..models.policy import Policy
from ..models.protocol import ProtocolFile
from .typed_reader import models_in, written_keys

SCHEMAS: dict[str, type[Model]] = {
    "draft": Draft,
    "policy": Policy,
    "protocol": ProtocolFile,
    "measures": Measure,
}

_SCALARS = ["string", "number", "boolean"]
# What may stand in place of a mapping.
_SHORTHANDS = {"Item": _SCALARS, "FloorSetting": ["integer"], "MediumPolicy": ["string"]}
_REQUIRED = {
    "Draft": ["week", "media"],
    "Item": ["text"],
    "Try": ["text", "operation", "mechanization", "mechanized"],
    "Mechanization": ["kind", "note"],
    "Mechanized": ["status", "what"],
    "Grade": ["try"],
    "Measure": ["from"],
    "ProtocolFile": ["rules"],
    "ProtocolRule": ["id", "why"],
}


def json_schema(name: str) -> Json:
    model = SCHEMAS[name]
    generated = msgspec.json.schema(model)["$defs"]
    definitions = {
        inner.__name__: _for_people(inner, generated[inner.__name__]) for inner in models_in(model)
    }
    root = definitions.pop(model.__name__)
    if model is Measure:  # the file holds any number of them, by name
        root = {"type": ["object", "null"], "additionalProperties": root}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **root,
        "title": f"Retrogate {name}",
        "$defs": definitions,
    }


def _for_people(model: type[Model], generated: Json) -> Json:
    """The schema of a mapping as a person may write it."""
    properties = {key: generated["properties"][key] for key in written_keys(model)}
    for property_schema in properties.values():
        _loosen(property_schema)
    return {
        "type": ["object", "null", *_SHORTHANDS.get(model.__name__, ())],
        "properties": properties,
        "required": _REQUIRED.get(model.__name__, []),
        "additionalProperties": False,
    }


def _loosen(schema: Json) -> None:
    """Any key may be left blank, and text is text even where it looks like a number."""
    for inner in (*schema.get("anyOf", ()), schema.get("items")):
        if inner:
            _loosen(inner)
    if schema.get("type") == "string" and "enum" not in schema:
        schema["type"] = [*_SCALARS, "null"]
    elif schema.get("type") in ("array", "object", "integer", "boolean"):
        schema["type"] = [schema["type"], "null"]
