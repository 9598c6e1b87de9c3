"""Writing what lets the quick check pass later calls: the watch list, and notes of commands."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from ...ledgers.protocol_file import protocol_paths
from ...ledgers.workspace import Workspace
from ...models.protocol import ProtocolRule
from ...shell.reader import TASK_RUNNERS, SourceFiles, python_script_names
from ...shell.wrappers import FILE_TOOLS, SHELLS
from ..protocol.rule_scope import key_word
from .guards import GUARDED_WORDS
from .quick_check import CACHE_FOLDER, WATCH_LIST, FileStates, note_for, state_of
from .tool_call import ToolCall

_NEVER = "(?!)"
_MOST_NOTES = 500
_PATH_WITHOUT_SUFFIX = r"/[^\s./]+(?![^\s;&|)])"  # it may be a shell script


def sources_of_rules(workspace: Workspace) -> FileStates:
    """To be taken before the protocol is read. The folder changes when a protocol is added."""
    with suppress(OSError):
        workspace.local.mkdir(exist_ok=True)
    paths = (workspace.folder, *protocol_paths(workspace), workspace.root / "pyproject.toml")
    return _states((*paths, Path(__file__)))


def save_watch_list(
    workspace: Workspace, rules: Sequence[ProtocolRule], sources: FileStates
) -> None:
    words = [key_word(rule) for rule in rules if rule.names_commands]
    # An abbreviation of a long flag still begins with its first letter.
    flags = [name[:3] for rule in rules if not rule.names_commands for name in rule.flag_names]
    whole_flags = [name for rule in rules for name in rule.flag_names if name.startswith("--")]
    starters = (*TASK_RUNNERS, *SHELLS, "source", *python_script_names(SourceFiles(workspace.root)))
    opaque = rf"\b(?:{'|'.join(map(re.escape, starters))})\b|{_PATH_WITHOUT_SUFFIX}"
    watch = {
        "files": sources,
        "guarded": GUARDED_WORDS,
        "ruled": "|".join((_NEVER, *map(re.escape, (*words, *flags, *whole_flags)))),
        "opaque": opaque if rules else _NEVER,
        "tools": sorted(
            name for name in FILE_TOOLS - {"cd", "pushd"} if not _is_named(name, rules)
        ),
    }
    _store(workspace.root / WATCH_LIST, watch)


def _is_named(tool: str, rules: Sequence[ProtocolRule]) -> bool:
    """Whether a rule may be about the tool itself."""
    for rule in rules:
        first_word = re.split(r"[ *?\[]", rule.when.lstrip("*"))[0].rpartition("/")[2]
        if rule.names_commands and fnmatchcase(tool, rule.program or f"*{first_word}*"):
            return True
    return False


def note_as_passed(call: ToolCall, sources: FileStates, files: SourceFiles) -> None:
    with suppress(OSError):
        notes = list((files.root / CACHE_FOLDER).glob("passed-*"))
        if len(notes) >= _MOST_NOTES:
            for note in notes:
                note.unlink()
    _store(Path(note_for(call)), _states(files.consulted) | sources)


def _states(paths: Iterable[Path]) -> FileStates:
    return {str(path): state_of(str(path)) for path in paths}


def _store(path: Path, value: object) -> None:
    """A torn file is no JSON, so it reads as absent. A read-only checkout is only slower."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(value))
