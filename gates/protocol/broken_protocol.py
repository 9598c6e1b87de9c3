"""What a protocol that cannot be read may be about, so that it stops nothing else."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ...ledgers.protocol_file import last_sound_rules, protocol_paths
from ...ledgers.workspace import Workspace
from ...models.protocol import ProtocolRule
from ...shell.invocation import Invocation
from .rule_scope import subjects_of

_SCOPE = re.compile(r"""\b(program|when|flag)["']?[ \t]*:[ \t]*["']?([^"',}#\r\n]+)""")


def salvaged_rules(workspace: Workspace) -> list[ProtocolRule]:
    """The rules as they last were sound, and whatever programs and flags the text still names."""
    rules = [rule for rule in last_sound_rules(workspace) if rule.is_about_commands]
    for path in protocol_paths(workspace):
        rules += _named_in(path)
    return rules


def _named_in(path: Path) -> Iterator[ProtocolRule]:
    try:
        text = path.read_bytes().replace(b"\0", b"").decode(errors="replace")
    except OSError:
        return
    for key, value in _SCOPE.findall(re.sub(r"(?m)^\s*#.*", "", text)):
        value = value.strip()
        if key == "program":
            yield ProtocolRule(program=value.removeprefix("./"))
        elif key == "when":
            yield ProtocolRule(when=value)
        elif value.startswith("--"):
            yield ProtocolRule(flag=value)


def could_concern(rules: Sequence[ProtocolRule], command: Invocation, root: Path) -> bool:
    return any(subjects_of(rule, command, root, is_deliberate=False) for rule in rules)
