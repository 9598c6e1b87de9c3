"""Undo and redo that leave another writer's edits alone."""

from dataclasses import dataclass

from ...documents.merge import merge
from ...documents.tree import Node


@dataclass
class _Step:
    before: Node
    after: Node
    run: object


class UndoLog:
    def __init__(self) -> None:
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._is_run_open = False

    def note(self, before: Node, after: Node, run: object = None) -> None:
        """Consecutive edits of the same `run`, such as the keys typed into a field, undo as one."""
        if self._is_run_open and run is not None and self._done[-1].run == run:
            self._done[-1].after = after
        else:
            self._done.append(_Step(before, after, run))
        self._undone.clear()
        self._is_run_open = True

    def end_run(self) -> None:
        """Someone else's change came in, and must not become part of a step."""
        self._is_run_open = False

    def can_step(self, redo: bool) -> bool:
        return bool(self._undone if redo else self._done)

    def step(self, current: Node, redo: bool) -> Node | None:
        """Merge in the reverse of one edit. None: its field has been changed since."""
        source, target = (self._undone, self._done) if redo else (self._done, self._undone)
        step = source.pop()
        self.end_run()
        merged = merge(step.after, current, step.before)
        if merged.conflicts:
            return None
        target.append(_Step(current, merged.document, None))
        return merged.document
