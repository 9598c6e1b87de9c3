"""The rules about result files."""

import posixpath
from collections.abc import Iterator
from pathlib import Path

from ..host.project_files import WorkTree
from ..models.json_values import sequence
from ..models.protocol import Protocol, ProtocolRule, Violation
from ..models.text import counted

_DATA_ENDINGS = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")


def pattern_of(rule: ProtocolRule) -> str | None:
    return rule.files and (f"{rule.files}/*" if rule.files.endswith("**") else rule.files)


def files_of(rule: ProtocolRule, root: Path) -> list[str]:
    return _matching(pattern, root) if (pattern := pattern_of(rule)) else []


def _matching(pattern: str, root: Path) -> list[str]:
    """The files that fit a glob. One that ends in `*` takes only data files, and no README."""
    files = WorkTree(root).glob(pattern)
    if not pattern.endswith("*"):
        return files
    return [file for file in files if file.lower().endswith(_DATA_ENDINGS)]


def unchecked_results(protocol: Protocol, root: Path) -> Iterator[str]:
    """Say which files and schema keywords each rule leaves out, though it seems to check them."""
    from ..documents.json_schema import unchecked_in

    for rule in protocol.rules:
        if not (pattern := pattern_of(rule)):
            continue
        files = files_of(rule, root)
        folder, name = posixpath.split(pattern)
        deep = f"{folder}/**/{name}"
        missed = sorted(set(_matching(deep, root)) - set(files)) if folder else []
        if missed:
            yield (
                f"{rule.id}: {rule.files} leaves out {counted(len(missed), 'file')} in subfolders, "
                f"such as {missed[0]}. To take them, write {deep}"
            )
        elif not files:
            yield f"{rule.id}: {rule.files} matches no file"
        yield from (f"{rule.id}: {what}" for what in unchecked_in(rule.record_schema or {}))


def result_violations(protocol: Protocol, root: Path) -> Iterator[Violation]:
    """Check each record of each result file against the rules about that file.

    Each line, document or entry of a top-level list is a record. A file is a violation if it cannot
    be read, has no record, gives a key twice or holds NaN. In a schema, `format` and `dependencies`
    are enforced, and `required` or `properties` demands an object.
    """
    from ..documents.equation import Equation
    from ..documents.json_schema import SchemaValidator
    from ..documents.records import Unreadable, records_in

    unreadable: set[str] = set()
    for rule in protocol.rules:
        validator = None if rule.record_schema is None else SchemaValidator(rule.record_schema)
        equation = Equation.parse(rule.equation) if rule.equation else None
        for file in files_of(rule, root):
            contents = list(records_in(root / file))
            if all(_holds_no_record(content) for _, content in contents):
                contents = [(None, Unreadable("it holds no record"))]
            for line, content in contents:
                place = f"{file}:{line}" if line else file
                if isinstance(content, Unreadable):
                    if place not in unreadable:
                        yield Violation(rule, f"it cannot be read: {content}", place)
                    unreadable.add(place)
                    continue
                for where, record in _each_record(rule, place, content):
                    messages = validator.failures(record) if validator else []
                    if equation and (failure := equation.failure(record, rule.tolerance)):
                        messages.append(failure)
                    yield from (Violation(rule, message, where) for message in messages)


def _holds_no_record(content: object) -> bool:
    """Whether the content is empty or a bare text, which is how YAML reads a crash message."""
    return content is None or isinstance(content, str) or content == []


def _each_record(rule: ProtocolRule, place: str, content: object) -> list[tuple[str, object]]:
    """Each record with its place. A list is split, unless the schema describes the whole list."""
    schema = rule.record_schema or {}
    records = sequence(content)
    if records is not content or schema.get("type") == "array" or "items" in schema:
        return [(place, content)]
    return [(f"{place}[{index}]", record) for index, record in enumerate(records)]
