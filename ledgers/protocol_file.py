"""Reading the protocol. One that is not wholly sound is not used at all."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress

from ..models.document import Node
from ..models.errors import RetroError
from ..models.findings import Location, is_within
from ..models.protocol import Protocol, ProtocolFile, Rule
from ..models.shape import Misfit, salvage
from .local_state import Remembered
from .workspace import Workspace
from .yaml_reader import complaints_about, read_document

PROTOCOL_NAMES = ("protocol.yaml", "protocol.yml", "protocol.json")


def load_protocol(workspace: Workspace) -> Protocol:
    paths = sorted(
        path for path in workspace.folder.iterdir() if path.name.lower() in PROTOCOL_NAMES
    )
    if len(paths) > 1:
        raise RetroError(f"there are two protocols, {paths[0].name} and {paths[1].name}. Keep one.")
    if not paths:
        return Protocol()
    data = paths[0].read_bytes()
    source, digest = (
        read_document(workspace.name_of(paths[0]), data, is_settings=True),
        hashlib.sha256(data).hexdigest(),
    )
    rules, misfits = rules_in(source.root) if source.root else ([], [])
    # Loading jsonschema takes longer than all else that a run does, so a sound file is remembered.
    sound = Remembered(workspace, "cache/sound-protocol")
    is_known = sound.read() == {digest}
    if not is_known:
        misfits += _schema_misfits(rules)
    if complaints := complaints_about(source, misfits):
        raise RetroError(f"{complaints}\nNothing runs until the protocol is repaired.")
    if not is_known:
        with suppress(OSError):
            sound.write([digest])
    return Protocol(rules, digest)


def rules_in(root: Node) -> tuple[list[Rule], list[Misfit]]:
    file, misfits = salvage(ProtocolFile, root.plain())
    misfits += [
        gap for gap in file.misfits() if not any(is_within(one.path, gap.path) for one in misfits)
    ]

    def typed(index: int, rule: Rule) -> Rule:
        """A schema means its numbers and booleans as such. All else is text as typed."""
        schema = root.get(("rules", index, "schema"))
        return (
            rule.model_copy(update={"record_schema": schema.typed()})
            if schema and schema.fields
            else rule
        )

    return [typed(index, rule) for index, rule in enumerate(file.rules or ())], misfits


def _schema_misfits(rules: list[Rule]) -> Iterator[Misfit]:
    for index, rule in enumerate(rules):
        path: Location = ("rules", index, "schema")
        if rule.record_schema is not None:
            from ..host.json_schema import schema_faults

            for below, message in schema_faults(rule.record_schema):
                yield Misfit(path + below, message, "Correct the JSON Schema.")
