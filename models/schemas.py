"""JSON Schemas for editors. They describe shape alone; the validator has the last word."""

from .draft import Draft
from .policy import Policy
from .rows import Json, mapping

SCHEMAS = ("draft", "policy", "protocol")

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
    "ProtocolFile": ["rules"],
    "Rule": ["id", "why"],
}


def json_schema(name: str) -> Json:
    from .protocol import ProtocolFile

    shape = {"draft": Draft, "policy": Policy, "protocol": ProtocolFile}[name]
    schema = shape.model_json_schema(by_alias=True)
    for title, mapping_schema in {shape.__name__: schema, **schema.get("$defs", {})}.items():
        mapping_schema["type"] = ["object", "null", *_SHORTHANDS.get(title, ())]
        mapping_schema.pop("description", None)
        mapping_schema |= {"required": _REQUIRED[title]} if title in _REQUIRED else {}
        for field in mapping_schema["properties"].values():
            _loosen(field)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": f"Retrogate {name}",
    }


def _loosen(field: Json) -> None:
    """Any key may be left blank, and text is text even where it looks like a number."""
    field.pop("title", None)
    for inner in (*field.get("anyOf", ()), *filter(None, [mapping(field.get("items"))])):
        _loosen(inner)
    if field.get("type") == "string" and "enum" not in field:
        field["type"] = [*_SCALARS, "null"]
    elif field.get("type") in ("array", "object", "integer", "boolean"):
        field["type"] = [field["type"], "null"]
