"""Which pieces of a week's work already back a Try of another week.

Weeks overlap: by the days of grace, by work that was recorded before it was committed, and by a
branch that was written in one week and merged in the next.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence

from ...ledgers.weeks import RecordedWeeks
from ...models.evidence import Novelty
from ...models.paths import leaves_project
from ...models.receipts import WorkPiece
from ...models.text import decode
from ...models.week import Week
from ...shell.command import Command
from ..code.outline import digest
from ..languages import suffix_of
from ..project_tree import ProjectTree, once_per_tree


class CountedWork:
    """What the rows of other weeks have counted already."""

    def __init__(self, weeks: RecordedWeeks, week: Week) -> None:
        self._weeks, self._week = weeks, week
        neighbours = filter(None, map(weeks.winner, (week - 1, week + 1)))
        self._nearby = [
            (row.week, evidence.novelty)
            for row in neighbours
            for evidence in row.evidence().values()
            if evidence.novelty
        ]

    def marked(self, pieces: Sequence[WorkPiece]) -> list[WorkPiece]:
        """The pieces, each with the week that counted it, if one did."""
        by_source = self._counted_by_format_1(pieces)
        marked: list[WorkPiece] = []
        for piece in pieces:
            week = self._counted_in(piece) or by_source.get(piece.name)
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

    def _counted_by_format_1(self, pieces: Sequence[WorkPiece]) -> dict[str, Week]:
        """A row of format 1 names only the file or command, so each Try uses up one piece of it."""
        taken: dict[str, Week] = {}
        for week, novelty in self._nearby:
            is_shared = novelty.window == "grace" or novelty.uncommitted
            for source in (change.name for change in novelty.line_changes if change.counted):
                for piece in pieces:
                    overlaps = piece.window == "grace" if week > self._week else is_shared
                    if overlaps and piece.source == source and piece.name not in taken:
                        taken[piece.name] = week
                        break
        return taken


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
