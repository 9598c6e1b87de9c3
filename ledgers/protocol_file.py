"""The protocol's file: reading it, and how it is looser than the accepted one."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path

from ..documents.equation import Equation
from ..documents.tree import Document
from ..documents.typed_reader import read_leniently, read_stored
from ..documents.yaml_reader import describe_errors, read_document
from ..host.files import read_if_present, replace_file
from ..models.base import FieldError
from ..models.errors import RetroError
from ..models.json_values import mapping, sequence
from ..models.paths import TreePath, is_within
from ..models.protocol import Protocol, ProtocolFile, ProtocolRule, number_in
from ..models.text import quoted, visible
from .decisions import StoredProtocol
from .loosening import Loosening
from .workspace import FOLDER, Workspace

PROTOCOL_NAMES = ("protocol.yaml", "protocol.yml", "protocol.json")
_LAST_SOUND = "last-sound-protocol.yaml"

_LOWER_BOUNDS = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER_BOUNDS = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_WORDING = ("title", "description", "$comment", "examples")
# With one of these in a schema, a further property lets more through.
_CLOSING = ("additionalProperties", "unevaluatedProperties")


def protocol_paths(workspace: Workspace) -> list[Path]:
    return sorted(
        path for path in workspace.folder.iterdir() if path.name.lower() in PROTOCOL_NAMES
    )


def last_sound_rules(workspace: Workspace) -> list[ProtocolRule]:
    """Those of the latest protocol that this checkout could read."""
    data = read_if_present(workspace.local / _LAST_SOUND) or b""
    return protocol_rules_in(read_document(_LAST_SOUND, data, is_settings=True))[0]


def load_protocol(workspace: Workspace) -> Protocol:
    paths = protocol_paths(workspace)
    if len(paths) > 1:
        raise RetroError(f"there are two protocols, {paths[0].name} and {paths[1].name}. Keep one.")
    if not paths:
        return Protocol()
    data = paths[0].read_bytes()
    digest = hashlib.sha256(data).hexdigest()
    document = read_document(workspace.name_of(paths[0]), data, is_settings=True)
    rules, errors = protocol_rules_in(document)
    errors += _schema_errors(rules)
    if description := describe_errors(document, errors):
        raise RetroError(f"{description}\nNo run starts until the protocol is repaired.")
    _keep_as_last_sound(workspace, data)
    return Protocol(rules, digest)


def _keep_as_last_sound(workspace: Workspace, data: bytes) -> None:
    path = workspace.local / _LAST_SOUND
    with suppress(OSError):  # a read-only checkout can still be read
        if read_if_present(path) != data:
            replace_file(path, data)


def protocol_rules_in(document: Document) -> tuple[list[ProtocolRule], list[FieldError]]:
    if (root := document.root) is None:
        return [], []
    file, errors = read_leniently(ProtocolFile, root.plain())
    rules: list[ProtocolRule] = []
    for index, rule in enumerate(file.rules or ()):
        errors += _equation_errors(rule, ("rules", index, "equation"))
        # A schema means its numbers and booleans as such. All else is text as typed.
        schema = root.get(("rules", index, "schema"))
        if schema and schema.fields:
            rule = rule.with_changes(record_schema=schema.typed())
        rules.append(rule)
    # A rule with an unreadable field would also look incomplete, and is reported once.
    errors += [
        error
        for error in _incomplete_rules(file)
        if not any(is_within(other.path, error.path) for other in errors)
    ]
    return rules, errors


def _equation_errors(rule: ProtocolRule, path: TreePath) -> Iterator[FieldError]:
    try:
        if rule.equation is not None:
            Equation.parse(rule.equation)
    except ValueError as cause:
        fix = "Use fields, numbers, + - * / and abs(), as in a == b - c."
        yield FieldError(path, f"equation {cause}", fix)


def _incomplete_rules(file: ProtocolFile) -> Iterator[FieldError]:
    if file.rules is None:
        fix = "For none, write `rules: []` or delete the file."
        yield FieldError((), "the protocol has no `rules`", fix)
    ids: set[str] = set()
    for index, rule in enumerate(file.rules or ()):
        path = ("rules", index)
        for message, fix in _missing_parts(rule):
            yield FieldError(path, message, fix)
        if rule.id and rule.id in ids:
            yield FieldError(
                path, f"the id {quoted(rule.id)} is used twice", "Give each rule its own."
            )
        ids.add(rule.id)


def _missing_parts(rule: ProtocolRule) -> Iterator[tuple[str, str]]:
    """Each reason why the rule would check nothing, with its fix."""
    flag_settings = (rule.equals, rule.min, rule.max, rule.one_of, rule.differs_from)
    constrains_flag = rule.same_across_runs or any(value is not None for value in flag_settings)
    constrains_files = rule.record_schema is not None or rule.equation is not None
    for name, text in (("id", rule.id), ("why", rule.why)):
        if not visible(text):
            yield f"the rule has no {name}", "Every rule needs an id and its reason."
    if bool(rule.flag) != constrains_flag:
        fix = "Give flag with equals, min, max, oneOf, differsFrom or sameAcrossRuns."
        yield "a flag and its constraint go together", fix
    elif bool(rule.files) != constrains_files:
        yield "files and their constraint go together", "Give files with a schema or an equation."
    elif not (rule.is_enforced or visible(rule.prose)):
        yield "the rule demands nothing", "Give it a flag, requireFields, files or prose."
    if rule.aliases and not rule.flag:
        yield "aliases are given for no flag", "Give the flag that they stand for."
    if rule.has_bound and not rule.basis:
        fix = "Add `basis: measured` or `basis: chosen`."
        yield "the rule has a numeric bound and no basis", fix
    if rule.min and rule.max and Decimal(rule.min) > Decimal(rule.max):
        yield "min is above max", "Swap them."


def _schema_errors(rules: list[ProtocolRule]) -> Iterator[FieldError]:
    for index, rule in enumerate(rules):
        if rule.record_schema is not None:
            from ..documents.json_schema import schema_faults

            for below, message in schema_faults(rule.record_schema):
                path = ("rules", index, "schema", *below)
                yield FieldError(path, message, "Correct the JSON Schema.")


# How a protocol differs from the accepted one in ways that are not plainly tighter.


def stored_protocol(workspace: Workspace, accepted: StoredProtocol | None) -> StoredProtocol | None:
    """The protocol as a baseline keeps it. While it is broken, the accepted one stands."""
    try:
        protocol = load_protocol(workspace)
    except RetroError:
        return accepted
    rules = [rule.to_json() for rule in protocol.rules]
    return StoredProtocol(hash=protocol.hash or "", rules=rules) if rules else None


def protocol_loosenings(workspace: Workspace, accepted: StoredProtocol) -> list[Loosening]:
    """A broken protocol is no looser: it stops whatever it could be about."""
    paths = protocol_paths(workspace)
    data = read_if_present(paths[0]) if paths else None
    if (protocol := _sound_protocol(workspace, data)) is None:
        return []
    file = workspace.name_of(paths[0]) if paths else f"{FOLDER}/protocol.yaml"
    lines = (data or b"").decode(errors="replace").split("\n")
    loosenings: list[Loosening] = []
    for stored in accepted.rules:
        old = read_stored(ProtocolRule, stored)
        if change := _change_to(old, protocol.rules):
            numbers = (number for number, text in enumerate(lines, 1) if f"id: {old.id}" in text)
            message = f"the protocol's rule {old.id} {change}"
            loosenings.append(
                Loosening(("protocol", old.id), message, False, file, next(numbers, 1))
            )
    return loosenings


def is_looser_protocol(new: StoredProtocol | None, old: StoredProtocol | None) -> bool:
    rules = [read_stored(ProtocolRule, stored) for stored in new.rules] if new else []
    return old is not None and any(
        _change_to(read_stored(ProtocolRule, stored), rules) for stored in old.rules
    )


@lru_cache(maxsize=1)  # an open UI asks every second
def _sound_protocol(workspace: Workspace, _content: bytes | None) -> Protocol | None:
    try:
        return load_protocol(workspace)
    except RetroError:
        return None


def _change_to(old: ProtocolRule, rules: Sequence[ProtocolRule]) -> str | None:
    """A rule may take a new id, so long as it demands no less."""
    if any(not list(_weakened_keys(old, new)) for new in rules if _may_replace(old, new)):
        return None
    if (new := next((rule for rule in rules if rule.id == old.id), None)) is None:
        return "was removed"
    before, after = old.to_json(), new.to_json()
    changes = (
        f"{key} was {_shown(before.get(key))} and is {_shown(after.get(key))}"
        for key in _weakened_keys(old, new)
        if key != "schema"
    )
    return f"was loosened: {', '.join(changes) or 'its schema no longer demands all that it did'}"


def _may_replace(old: ProtocolRule, new: ProtocolRule) -> bool:
    return old.is_enforced or new.id == old.id or new.prose == old.prose


def _shown(value: object) -> str:
    if value is None:
        return "not set"
    return ", ".join(map(str, sequence(value))) or str(value)


def _weakened_keys(old: ProtocolRule, new: ProtocolRule) -> Iterator[str]:
    if not old.is_enforced:
        return
    allowed = [new.equals] if new.equals is not None else new.one_of
    is_kept = {
        "program": _covers(new.program or "*", old.program or "*"),
        "when": _covers(new.when or "*", old.when or "*"),
        "flag": old.flag is None or old.flag in new.flag_names,
        "aliases": set(old.aliases) <= set(new.flag_names),
        "equals": old.equals is None or _is_among([new.equals], [old.equals]),
        "min": old.min is None or _is_bounded(allowed or [new.min], Decimal(old.min), 1),
        "max": old.max is None or _is_bounded(allowed or [new.max], Decimal(old.max), -1),
        "oneOf": old.one_of is None or _is_among(allowed or [None], old.one_of),
        "differsFrom": old.differs_from in (None, new.differs_from),
        "sameAcrossRuns": new.same_across_runs or not old.same_across_runs,
        "requireFields": set(old.require_fields) <= set(new.require_fields),
        "files": old.files is None or _takes_the_files(new.files or "", old.files),
        "schema": _is_as_strict(new.record_schema or {}, old.record_schema or {}),
        "equation": old.equation is None or _bare(old.equation) == _bare(new.equation or ""),
        "tolerance": old.equation is None or (new.tolerance or 0) <= (old.tolerance or 0),
    }
    yield from (key for key, holds in is_kept.items() if not holds)


def _covers(new: str, old: str) -> bool:
    return new == old or ("?" not in new and fnmatchcase(old, new))


def _takes_the_files(new: str, old: str) -> bool:
    """In a pattern for files, only `**` reaches into subfolders."""
    if "**" not in new:
        return new.count("/") == old.count("/") and "**" not in old and _covers(new, old)
    return _covers(new, old) or _covers(new.replace("**/", ""), old)


def _bare(equation: str) -> str:
    return "".join(equation.split())


def _is_among(values: Sequence[str | None], allowed: Sequence[str]) -> bool:
    numbers = {number_in(value) for value in allowed} - {None}
    return all(value in allowed or number_in(value) in numbers for value in values)


def _is_bounded(values: Sequence[str | None], bound: Decimal, sign: int) -> bool:
    numbers = [number_in(value) for value in values]
    return all(number is not None and sign * number >= sign * bound for number in numbers)


def _is_as_strict(new: object, old: object) -> bool:
    """Whether each keyword of the old schema is kept or tightened. Further ones only add."""
    after, before = mapping(new), mapping(old)
    if after is not new or before is not old:  # a schema may be true or false
        return new == old
    if any(key in before for key in _CLOSING):
        named = mapping(after.get("properties")).keys()
        if named - mapping(before.get("properties")).keys():
            return False
    return all(
        key in _WORDING or (key in after and _keyword_holds(key, after[key], value))
        for key, value in before.items()
    )


def _keyword_holds(key: str, new: object, old: object) -> bool:
    if isinstance(new, int | float) and isinstance(old, int | float):
        if key in _LOWER_BOUNDS:
            return new >= old
        if key in _UPPER_BOUNDS:
            return new <= old
    if key == "required":
        return all(name in sequence(new) for name in sequence(old))
    if key in ("enum", "type"):
        return all(value in (sequence(old) or [old]) for value in sequence(new) or [new])
    if key == "properties":
        schemas = mapping(new)
        return all(_is_as_strict(schemas.get(name), was) for name, was in mapping(old).items())
    return _is_as_strict(new, old) if key in ("items", "then", "else") else new == old
