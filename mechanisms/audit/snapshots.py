"""A case's stored snapshots, which are its assertions though they stand in another file."""

import re
from pathlib import PurePosixPath

from ..existence import TESTS
from ..kinds import split_reference
from ..reading.project_tree import ProjectTree

# The line that opens one snapshot and names its case: in JavaScript's runners, and in syrupy.
_HEADING = re.compile(r"^(?:exports\[`(.*)`\] = |# name: (.*))", re.MULTILINE)


def snapshot_of(reference: str, tree: ProjectTree) -> str | None:
    """The text of the case's snapshots. It is None if the case takes none."""
    cases = TESTS.cases(reference, tree)
    if not any("snapshot" in f"{case.text} {case.reach}".lower() for case in cases):
        return None
    # The titles of a table's rows are made as it runs, so it is given the whole file.
    titles = [case.names[-1] if case.names and not case.rows else "" for case in cases]
    snapshots: list[str] = []
    for file in _snapshot_files(split_reference(reference)[0]):
        _, *parts = _HEADING.split(tree.text(file))
        for in_javascript, in_python, text in zip(*[iter(parts)] * 3, strict=True):
            if any(_is_heading_of(title, in_javascript or in_python or "") for title in titles):
                snapshots.append(text.strip())
    return "\n".join(snapshots)


def _is_heading_of(title: str, heading: str) -> bool:
    """A heading has the case's groups before its title, and a hint or a number after it."""
    ending = r"(?:(?:: | > ).*)?(?: \d+|\.\d+|\[.*\])?$"
    return not title or re.search(re.escape(title) + ending, heading) is not None


def _snapshot_files(path: str) -> list[str]:
    test = PurePosixPath(path)
    folder = test.parent / "__snapshots__"
    return [f"{folder}/{test.name}.snap", f"{folder}/{test.stem}.ambr", f"{path}.snapshot"]
