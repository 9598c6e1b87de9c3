"""Dialogs, each of which asks one question. They load on first use, to keep start-up short."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .comment import CommentDialog
    from .dialog import Question
    from .floors import FloorsDialog
    from .form import FormDialog
    from .picker import Entry, Picker
    from .reason import ReasonDialog

__all__ = [
    "CommentDialog",
    "Entry",
    "FloorsDialog",
    "FormDialog",
    "Picker",
    "Question",
    "ReasonDialog",
]

_MODULES = {
    "CommentDialog": "comment",
    "Entry": "picker",
    "FloorsDialog": "floors",
    "FormDialog": "form",
    "Picker": "picker",
    "Question": "dialog",
    "ReasonDialog": "reason",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
