"""Reading measures.yaml. A slip in one measure leaves the others usable."""

from functools import lru_cache
from pathlib import Path

from ..documents.typed_reader import read_leniently
from ..documents.yaml_reader import describe_errors, read_document
from ..models.base import FieldError
from ..models.errors import explain
from ..models.measured import Definitions
from ..models.measures import Measure
from ..models.paths import leaves_project
from .workspace import Workspace

_NAMES = ("measures.yaml", "measures.yml")


def measures_paths(workspace: Workspace) -> list[Path]:
    return [workspace.folder / name for name in _NAMES if (workspace.folder / name).exists()]


def load_definitions(workspace: Workspace) -> Definitions:
    paths = measures_paths(workspace)
    if not paths:
        return Definitions()
    if len(paths) > 1:
        return Definitions(failure=f"there are both {' and '.join(_NAMES)}. Keep one.")
    try:
        return _parse_definitions(workspace.name_of(paths[0]), paths[0].read_bytes())
    except OSError as error:
        return Definitions(failure=explain(error))


@lru_cache(maxsize=1)  # an open UI asks every second
def _parse_definitions(file: str, data: bytes) -> Definitions:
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
