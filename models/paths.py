"""Paths: of a file in the project, of a node in a document, and of an item in a draft."""

import posixpath
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

TreePath = tuple[str | int, ...]  # the keys and indexes that lead to a node
SUMMARY = "summaryJa"


def canonical_path(path: str) -> str:
    typed = unicodedata.normalize("NFC", path.strip()).replace("\\", "/")
    return posixpath.normpath(typed) if typed else ""


def leaves_project(path: str) -> bool:
    """Whether a canonical path is absolute or climbs above the project's root."""
    return re.match(r"/|[A-Za-z]:/|~/|\.\.(/|$)", path) is not None


def is_under(path: str, folder: str) -> bool:
    return folder in (".", path) or path.startswith(f"{folder}/")


def is_under_glob(path: str, pattern: str) -> bool:
    """Whether the path, or a folder above it, fits the glob. Only `**` crosses a slash."""
    return _begins_with(path.split("/"), pattern.split("/"))


def _begins_with(names: Sequence[str], patterns: Sequence[str]) -> bool:
    if not (names and patterns):
        return not patterns
    if patterns[0] == "**":
        return _begins_with(names, patterns[1:]) or _begins_with(names[1:], patterns)
    return fnmatchcase(names[0], patterns[0]) and _begins_with(names[1:], patterns[1:])


def dotted(path: TreePath) -> str:
    """Spell a path as in `media.bluesky.tryNext[2].operation`."""
    text = ""
    for step in path:
        text += f"[{step}]" if isinstance(step, int) else f".{step}"
    return text.removeprefix(".")


def is_within(path: TreePath, ancestor: TreePath) -> bool:
    return path[: len(ancestor)] == ancestor


@dataclass(frozen=True)
class ItemPath:
    """A place in a draft: an item or, with no index, a medium's summary or a whole section."""

    medium: str
    section: str
    index: int | None = None

    @classmethod
    def containing(cls, path: TreePath) -> "ItemPath | None":
        """The place that a node of the draft lies in, if it lies in one."""
        match path:
            case ("media", str(medium), "review", *_):
                return cls(medium, SUMMARY)
            case ("media", str(medium), "listReviews", str(section), *_):
                return cls(medium, section)
            case ("media", str(medium), str(section), int(index), *_) if section != SUMMARY:
                return cls(medium, section, index)
            case ("media", str(medium), str(section), *_):
                return cls(medium, section)
            case _:
                return None

    @property
    def steps(self) -> TreePath:
        section = ("media", self.medium, self.section)
        return section if self.index is None else (*section, self.index)

    def to(self, *field: str | int) -> TreePath:
        """The path of one of the item's fields."""
        return self.steps + field

    @property
    def review(self) -> TreePath:
        """Where the comments on it stand. Only an item has room for them inside itself."""
        if self == WHOLE_WEEK:
            return ("review",)
        if self.section == SUMMARY:
            return "media", self.medium, "review"
        if self.index is None:
            return "media", self.medium, "listReviews", self.section
        return self.to("review")

    def at(self, index: int | None) -> "ItemPath":
        """Another place in the same section."""
        return ItemPath(self.medium, self.section, index)

    @property
    def section_steps(self) -> TreePath:
        return self.at(None).steps

    @property
    def number(self) -> int:
        """The item's number as people count, from 1."""
        return (self.index or 0) + 1

    def __str__(self) -> str:
        return "week" if self == WHOLE_WEEK else dotted(self.steps)


WHOLE_WEEK = ItemPath("", "")  # what a comment is about if it names no medium
