"""Reading measures.yaml, and finding the files that a measure names."""

import glob
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from ..documents.typed_reader import read_leniently
from ..documents.yaml_reader import describe_errors, read_document
from ..host.files import file_state
from ..ledgers.workspace import Workspace
from ..models.base import FieldError
from ..models.errors import explain
from ..models.measured import Definitions
from ..models.measures import Measure
from ..models.paths import leaves_project

MOST_FILES = 5000

_NAMES = ("measures.yaml", "measures.yml")


class Unmeasurable(Exception):
    """Why a figure is unknown. The message names the place and the cause."""


def matching(root: Path, pattern: str) -> list[str]:
    """From the project's root, in order. A file's own name is never read as a glob."""
    try:
        if (root / pattern).is_file():
            return [pattern]
        names = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207 - skips dot files
    except (OSError, ValueError):
        return []
    return sorted(name for name in names if (root / name).is_file())


def files_inside(root: Path, pattern: str) -> list[str]:
    """As `matching`, but raises for a file that lies outside the project, as a link's may."""
    names = matching(root, pattern)
    if len(names) > MOST_FILES:
        raise Unmeasurable(f"{pattern} matches more than {MOST_FILES:,} files")
    real_root = root.resolve()
    for name in names:
        if not (root / name).resolve().is_relative_to(real_root):
            raise Unmeasurable(f"{name} lies outside the project")
    return names


def state_of(root: Path, pattern: str) -> str:
    """A text that changes whenever a matching file does, or one comes or goes."""
    return repr([(name, file_state(root / name)) for name in matching(root, pattern)])


def states_of(root: Path, patterns: Iterable[str]) -> dict[str, str]:
    return {pattern: state_of(root, pattern) for pattern in patterns}


# Reading measures.yaml. A slip in one measure leaves the others usable.


def load_definitions(workspace: Workspace) -> Definitions:
    paths = [workspace.folder / name for name in _NAMES if (workspace.folder / name).exists()]
    if not paths:
        return Definitions()
    if len(paths) > 1:
        return Definitions(failure=f"there are both {' and '.join(_NAMES)}. Keep one.")
    try:
        return _parsed(workspace.name_of(paths[0]), paths[0].read_bytes())
    except OSError as error:
        return Definitions(failure=explain(error))


@lru_cache(maxsize=1)  # an open UI asks every second
def _parsed(file: str, data: bytes) -> Definitions:
    document = read_document(file, data, is_settings=True)
    root = document.root
    if root is None or document.faults:
        return Definitions(failure=describe_errors(document, ()))
    if root.value and not root.fields:
        error = FieldError((), "the file must be a mapping", "Start each measure with `NAME:`.")
        return Definitions(failure=describe_errors(document, [error]))
    definitions = Definitions()
    for name, node in root.fields.items():
        measure, errors = read_leniently(Measure, node.plain())
        if node.value and not node.fields:
            errors = [FieldError((), f"{name} must be a mapping", "Give it `from: FILE`.")]
        if errors := errors or _source_errors(measure):
            placed = (error._replace(path=(name, *error.path)) for error in errors)
            definitions.faults[name] = describe_errors(document, placed)
        else:
            definitions.measures[name] = measure
    return definitions


def _source_errors(measure: Measure) -> list[FieldError]:
    fix = "Give a file or a glob, from the project's root."
    if not measure.source:
        return [FieldError((), "the measure has no `from`", fix)]
    if leaves_project(measure.source):
        return [FieldError(("from",), "from is absolute or leaves the project", fix)]
    return []
