"""The protocol's file: reading it, and holding it against the accepted one."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from ..documents.equation import Equation
from ..documents.tree import Document
from ..documents.typed_reader import read_leniently
from ..documents.yaml_reader import describe_errors, read_document
from ..host.files import read_if_present, replace_file
from ..models.base import FieldError
from ..models.errors import RetroError
from ..models.paths import TreePath, is_within
from ..models.protocol import Protocol, ProtocolFile, ProtocolRule
from ..models.text import quoted, visible
from .decisions import StoredProtocol
from .loosening import DEFINITION, Loosening, definitions_in, rule_loosenings
from .measures_file import load_definitions, measures_paths
from .workspace import FOLDER, Workspace

PROTOCOL_NAMES = ("protocol.yaml", "protocol.yml", "protocol.json")
_LAST_SOUND = "last-sound-protocol.yaml"


def protocol_paths(workspace: Workspace) -> list[Path]:
    return sorted(
        path for path in workspace.folder.iterdir() if path.name.lower() in PROTOCOL_NAMES
    )


def last_sound_rules(workspace: Workspace) -> list[ProtocolRule]:
    """The rules of the latest protocol that this checkout could read."""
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
    constrains_files = rule.record_schema is not None or rule.equation is not None
    for name, text in (("id", rule.id), ("why", rule.why)):
        if not visible(text):
            yield f"the rule has no {name}", "Every rule needs an id and its reason."
    if misfit := _misfit_about_commands(rule):
        yield misfit
    elif bool(rule.files) != constrains_files:
        yield "files and their constraint go together", "Give files with a schema or an equation."
    elif not (rule.is_enforced or visible(rule.prose)):
        fix = "Give it never, a measure, a flag, requireFields, files or prose."
        yield "the rule demands nothing", fix
    elif rule.refuses and not rule.is_about_commands:
        yield "refuses is only for a rule about commands", "Take it out."
    if rule.aliases and not rule.flag:
        yield "aliases are given for no flag", "Give the flag that they stand for."
    if rule.has_bound and not rule.basis:
        fix = "Add `basis: measured` or `basis: chosen`."
        yield "the rule has a numeric bound and no basis", fix
    if rule.min and rule.max and Decimal(rule.min) > Decimal(rule.max):
        yield "min is above max", "Swap them."


def _misfit_about_commands(rule: ProtocolRule) -> tuple[str, str] | None:
    """Why the keys that are about commands do not go together, with the fix."""
    has_range = bool(rule.min or rule.max)
    has_value = any(value is not None for value in (rule.equals, rule.one_of, rule.differs_from))
    constrains_flag = has_value or rule.same_across_runs
    if rule.edits and not rule.never:
        return "edits and never go together", "Add `never: true`."
    if rule.edits and (rule.names_commands or rule.flag):
        return "edits is about every command", "Take out program, when and flag."
    if rule.never:
        if rule.measure or rule.require_fields or has_range or constrains_flag:
            return "never leaves nothing else to demand", "Take out never, or the other demand."
        if not (rule.names_commands or rule.flag or rule.edits):
            return "never does not say what is forbidden", "Give program, when, flag or edits."
    elif rule.measure:
        if rule.flag or constrains_flag:
            return "a rule bounds a measure or a flag, and not both", "Make two rules of it."
        if not (has_range and rule.names_commands):
            return "a measure needs a bound and a command", "Give min or max, and program or when."
    elif bool(rule.flag) != (has_range or constrains_flag):
        fix = "Give flag with never, equals, min, max, oneOf, differsFrom or sameAcrossRuns."
        return "a flag and its constraint go together", fix
    return None


def _schema_errors(rules: list[ProtocolRule]) -> Iterator[FieldError]:
    for index, rule in enumerate(rules):
        if rule.record_schema is not None:
            from ..documents.json_schema import schema_faults

            for below, message in schema_faults(rule.record_schema):
                path = ("rules", index, "schema", *below)
                yield FieldError(path, message, "Correct the JSON Schema.")


# The protocol and the baseline.


def stored_protocol(workspace: Workspace, accepted: StoredProtocol | None) -> StoredProtocol | None:
    """The protocol as a baseline keeps it. While it is broken, the accepted one stands."""
    try:
        protocol = load_protocol(workspace)
    except RetroError:
        return accepted
    return _as_stored(workspace, protocol, accepted or StoredProtocol()) if protocol.rules else None


def _as_stored(
    workspace: Workspace, protocol: Protocol, accepted: StoredProtocol
) -> StoredProtocol:
    """Each rule, with the definition of its measure.

    A measure that is missing or broken refuses the command, so its accepted definition stands.
    """
    definitions = definitions_in(accepted)
    if any(rule.measure for rule in protocol.rules):
        for name, measure in load_definitions(workspace).measures.items():
            definitions[name] = measure.with_changes(label="").to_json()  # a label only explains
    rules = [rule.to_json() for rule in protocol.rules]
    for rule, stored in zip(protocol.rules, rules, strict=True):
        if rule.measure in definitions:
            stored[DEFINITION] = definitions[rule.measure]
    return StoredProtocol(hash=protocol.hash or "", rules=rules)


def protocol_loosenings(workspace: Workspace, accepted: StoredProtocol) -> list[Loosening]:
    """Each accepted rule that was loosened. A broken file loosens none, as it stops every run."""
    paths = protocol_paths(workspace)
    data = read_if_present(paths[0]) if paths else None
    if (protocol := _sound_protocol(workspace, data)) is None:
        return []
    file = workspace.name_of(paths[0]) if paths else f"{FOLDER}/protocol.yaml"
    loosenings: list[Loosening] = []
    for loosening in rule_loosenings(accepted, _as_stored(workspace, protocol, accepted)):
        section, name = loosening.path
        if section == "measures":
            path = measures_paths(workspace)[0]
            text = read_if_present(path) or b""
            loosenings.append(_placed(loosening, workspace.name_of(path), text, f"{name}:"))
        else:
            loosenings.append(_placed(loosening, file, data or b"", f"id: {name}"))
    return loosenings


def _placed(loosening: Loosening, file: str, data: bytes, mark: str) -> Loosening:
    lines = data.decode(errors="replace").split("\n")
    numbers = (number for number, text in enumerate(lines, 1) if mark in text)
    return loosening._replace(file=file, line=next(numbers, 1))


@lru_cache(maxsize=1)  # an open UI asks every second
def _sound_protocol(workspace: Workspace, _content: bytes | None) -> Protocol | None:
    try:
        return load_protocol(workspace)
    except RetroError:
        return None
