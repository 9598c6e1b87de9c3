"""Which pieces of a week's work already back a Try of another week.

Weeks overlap: by the days of grace, by work that was recorded before it was committed, and by a
branch that was written in one week and merged in the next.
"""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from ...host.git import GitError
from ...ledgers.weeks import RecordedWeeks
from ...models.evidence import LineChange, Novelty
from ...models.paths import leaves_project
from ...models.receipts import FoundWork, WorkPiece
from ...models.text import decode
from ...models.week import Week
from ...shell.command import Command
from ..code.outline import digest
from ..languages import suffix_of
from ..project_tree import ProjectTree, once_per_tree
from .history_window import HistoryWindow


class CountedWork:
    """What the rows of other weeks have counted already."""

    def __init__(
        self,
        weeks: RecordedWeeks,
        week: Week,
        windows: Sequence[HistoryWindow],
        window_to: Callable[[str], HistoryWindow],
    ) -> None:
        """`window_to` gives the window from this week's start to a commit."""
        self._weeks, self._week, self._windows, self._window_to = weeks, week, windows, window_to
        neighbours = filter(None, map(weeks.winner, (week - 1, week + 1)))
        self._nearby = [
            (row.week, evidence.novelty)
            for row in neighbours
            for evidence in row.evidence().values()
            if evidence.novelty
        ]

    def marked(
        self, pieces: Sequence[WorkPiece], work_in: Callable[[HistoryWindow], FoundWork]
    ) -> list[WorkPiece]:
        """The pieces, each with the week that counted it, if one did."""
        by_lines = dict(self._counted_by_lines(pieces, work_in))
        marked: list[WorkPiece] = []
        for piece in pieces:
            week = self._counted_in(piece) or by_lines.get(piece.name)
            along = self._counted_along(piece) if week else ()
            marked.append(piece._replace(counted_in=week, counted_along=along))
        return marked

    def _counted_along(self, piece: WorkPiece) -> list[str]:
        stored = filter(None, (novelty.piece for _, novelty in self._nearby))
        same = (was for was in stored if was.id == piece.id or was.name == piece.name)
        return [piece_id for was in same for piece_id in was.along]

    def _counted_in(self, piece: WorkPiece) -> Week | None:
        if others := self._weeks.weeks_that_counted(piece.id) - {self._week}:
            return min(others)
        if not piece.size:
            return None
        # It may have been edited since, and is still the same work unless it checks more.
        for week, novelty in self._nearby:
            if novelty.piece is None or novelty.piece.name != piece.name:
                continue
            if week > self._week:
                is_same = piece.window == "grace"
            else:
                is_same = novelty.piece.size >= piece.size and _may_overlap(novelty, piece)
            if is_same:
                return week
        return None

    def _counted_by_lines(
        self, pieces: Sequence[WorkPiece], work_in: Callable[[HistoryWindow], FoundWork]
    ) -> Iterator[tuple[str, Week]]:
        """Format 1 counted a file as a whole, so all that the file had then is used up."""
        taken: set[str] = set()
        for week, novelty in self._nearby:
            for change in novelty.line_changes:
                of_file = [piece for piece in pieces if piece.source == change.name]
                if not of_file or change.after == line_hash(change.name, self._windows[0].before):
                    continue
                if week > self._week:
                    names = [piece.name for piece in of_file if piece.window == "grace"]
                elif window := self._window_of(change, novelty):
                    names = [
                        piece.name
                        for piece in work_in(window).pieces
                        if piece.source == change.name
                    ]
                elif change.counted and self._has_same_start(change):
                    names = [piece.name for piece in of_file if piece.name not in taken][:1]
                else:
                    names = []
                taken.update(names)
                yield from ((name, week) for name in names)

    def _window_of(self, change: LineChange, novelty: Novelty) -> HistoryWindow | None:
        """The window that ends with the file in the state that was counted, if git has that."""
        windows = list(self._windows)
        if novelty.window == "grace" and novelty.end_commit and novelty.end_commit.isalnum():
            with suppress(GitError):  # history may have been rewritten since
                windows.append(self._window_to(novelty.end_commit))
        for window in windows:
            if line_hash(change.name, window.after) == change.after:
                return window
        return None

    def _has_same_start(self, change: LineChange) -> bool:
        return change.before == (line_hash(change.name, self._windows[0].before) or "")


def _may_overlap(earlier: Novelty, piece: WorkPiece) -> bool:
    """Whether the earlier week may have counted work that git dates in this one.

    It cannot have if its work was committed in time and the case was there as this week began.
    """
    return earlier.window == "grace" or earlier.uncommitted or not piece.before


# The digests that format 1 stored, computed as it did, so that old rows can still be compared.
# They are part of that format: nothing here may change, and nothing new is stored with them.

COMMAND = "command "  # opens the name of a command's definition; any other name is a path

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TRIPLE = r"""\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'''(?s:.*?)(?:'''|\Z)"""
_BLOCK = r"/\*(?s:.*?)(?:\*/|\Z)"
_SLASH = (
    "js mjs cjs jsx ts mts cts tsx go rs java kt swift c h cc cpp cs dart scala jsonc json5 scss"
)
_HASH = (
    "sh bash zsh bats fish rb pl t r ex exs ps1 awk mk just yaml yml toml ini cfg conf env "
    "feature txt "  # the last space stands for no suffix
)
# For each family of suffixes: what was dropped, and what was kept whole.
_TOKENS = {
    _SLASH: (rf"//.*|{_BLOCK}|\A#!.*", rf"{_QUOTED}|`(?:[^`\\]|\\(?s:.))*+`"),
    "py": (rf"#.*|(?:\A|(?<=\n))(?<![(,=\\]\n)[ \t]*+[rR]?(?:{_TRIPLE})", f"{_TRIPLE}|{_QUOTED}"),
    _HASH: (r"(?<!\S)#.*", _QUOTED),
    "php": (rf"//.*|{_BLOCK}|#(?!\[).*", _QUOTED),
    "sql lua hs": (rf"--.*|{_BLOCK}", _QUOTED),
    "css": (_BLOCK, _QUOTED),
    "html htm xml svg vue": (r"<!--(?s:.*?)(?:-->|\Z)", "(?!)"),
}
_SHELL_WORD = r"""(?<!\S)#.*|(&&|\|\||[;\n|]|[<>]++&?|(?:"[^"]*+"|'[^']*+'|[^\s;|<>&])++|&)"""


@once_per_tree
def line_hash(name: str, tree: ProjectTree) -> str | None:
    """The digest of a file or a command, by the name that a row gives it. None if it is gone."""
    if name.startswith(COMMAND):
        command = tree.commands.defined.get(name.removeprefix(COMMAND))
        return command and digest(*_command_tokens(command))
    data = None if leaves_project(name) else tree.files.read(name)
    return None if data is None else line_hash_of(name, data)


def line_hash_of(path: str, data: bytes) -> str:
    if len(data) > 1_000_000 or (b"\0" in data and data[:2] not in (b"\xff\xfe", b"\xfe\xff")):
        return digest(hashlib.sha256(data).hexdigest())
    text, suffix = decode(data, "replace"), suffix_of(path)[1:]
    if interpreter := re.match(r"#!.*\b(?:(node|deno|bun)|(python))", text):
        suffix = "js" if interpreter[1] else "py"
    families = (patterns for suffixes, patterns in _TOKENS.items() if suffix in suffixes.split(" "))
    dropped, whole = next(families, ("(?!)", _QUOTED))
    tokens = "\0".join(re.findall(rf"{dropped}|({whole}|\\\S|\w+|\n|\S)", text))
    return digest(*filter(None, re.split("[\0\n]", tokens)))


def _command_tokens(command: Command) -> Iterable[str]:
    yield from (need.removeprefix("./") for need in command.needs)
    is_first = True
    for word in filter(None, re.findall(_SHELL_WORD, command.body.replace("\\\n", " "))):
        if word in ("&&", "||", ";", "\n"):
            is_first = True
            continue
        if is_first:
            word = word.lstrip("@-+")
        if word:
            is_first = False
            yield word.removeprefix("./")
