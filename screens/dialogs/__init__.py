"""Dialogs, each of which asks one question. They load on first use, to keep start-up short."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .comment import CommentDialog
    from .dialog import Question
    from .floors import FloorsDialog
    from .picker import Entry, Picker
    from .quota import QuotaDialog
    from .reason import ReasonDialog

__all__ = [
    "CommentDialog",
    "Entry",
    "FloorsDialog",
    "Picker",
    "Question",
    "QuotaDialog",
    "ReasonDialog",
]

_MODULES = dict(
    zip(
        __all__, ("comment", "picker", "floors", "picker", "dialog", "quota", "reason"), strict=True
    )
)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(name)
    return getattr(importlib.import_module(f".{_MODULES[name]}", __name__), name)
