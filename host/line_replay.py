"""Making a commit's change to a file that lacks some of what the commit's parent had.

git calls two edits a conflict if they touch, as two cases at the end of one file do. Here they
conflict only if they change the same lines.
"""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple


class _Edit(NamedTuple):
    """Lines to put in place of a range of the parent's."""

    start: int
    end: int
    lines: tuple[bytes, ...]


def replayed(onto: bytes, parent: bytes, changed: bytes) -> bytes:
    """`onto`, with the change from `parent` to `changed`. In a conflict, that change wins."""
    base = parent.splitlines(keepends=True)
    own = set(_edits(base, changed.splitlines(keepends=True)))
    others = {
        edit
        for edit in _edits(base, onto.splitlines(keepends=True))
        if not any(_overlap(edit, other) for other in own)
    }
    lines: list[bytes] = []
    position = 0
    for edit in sorted(own | others):
        lines += (*base[position : edit.start], *edit.lines)
        position = max(position, edit.end)
    return b"".join((*lines, *base[position:]))


def _overlap(one: _Edit, other: _Edit) -> bool:
    return max(one.start, other.start) < min(one.end, other.end)


def _edits(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[_Edit]:
    """From the last to the first, each as far down as it can stand.

    Where blocks end alike, an added one could be said to begin at the end of the one before.
    """
    limit = len(old)
    for kind, start, end, first, last in reversed(SequenceMatcher(None, old, new).get_opcodes()):
        if kind == "equal":
            continue
        lines = tuple(new[first:last])
        while kind == "insert" and end < limit and old[end] == lines[0]:
            start, end, lines = start + 1, end + 1, (*lines[1:], lines[0])
        while kind == "delete" and end < limit and old[end] == old[start]:
            start, end = start + 1, end + 1
        limit = start - 1
        yield _Edit(start, end, lines)
