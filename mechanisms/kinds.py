"""The five kinds of Try, and how a reference of each is spelt. Nothing here reads a file."""

import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from ..models.draft import Kind, Try
from ..models.paths import canonical_path
from ..models.receipts import Existence
from ..models.text import quoted, visible
from ..models.week import Week

_RUNNER = re.compile(
    r"^(?:(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)?|(?:uv|poetry|pdm) run|make|just"
    r"|node|python3?|bash|sh|ruby|php) (?=\S+$)"
)


def split_reference(reference: str) -> tuple[str, str]:
    """`FILE::PART` as its two halves."""
    file, _, part = reference.partition("::")
    return file, part


def _file_and_part(typed: str) -> str:
    file, part = split_reference(typed)
    part = unicodedata.normalize("NFC", " ".join(part.split()))
    return canonical_path(file) + (part and f"::{part}")


def _command_or_program(typed: str) -> str:
    name = _RUNNER.sub("", visible(typed))
    if re.search(r"/|\\(?!:)", name):
        return canonical_path(name)
    return name.replace("\\:", ":")


def _week(typed: str) -> str:
    return str(Week.read(typed) or typed.strip())


class KindRules(NamedTuple):
    cites: str = ""  # what its reference names; nothing, if it takes none
    spelling: Callable[[str], str] = str
    is_declared_here: bool = False  # a missing one can be declared with retro itself


KIND_RULES: dict[Kind, KindRules] = {
    "quota": KindRules("an ISO week in the quota ledger", _week, is_declared_here=True),
    "commit-gate": KindRules("a test, a CI job, a git hook or a protocol rule", _file_and_part),
    "cli": KindRules("a command or a program of the project", _command_or_program),
    "owner-decision": KindRules(),
    "one-off": KindRules(),
}
KINDS_WITH_REFERENCE: list[Kind] = [kind for kind, rules in KIND_RULES.items() if rules.cites]
ESCAPE_HATCHES: list[Kind] = [kind for kind, rules in KIND_RULES.items() if not rules.cites]


def is_declared_here(kind: Kind | None) -> bool:
    return kind is not None and KIND_RULES[kind].is_declared_here


@lru_cache(maxsize=4096)  # the UI asks about every Try on each key
def canonical_reference(kind: Kind | None, typed: str) -> str:
    if not visible(typed):
        return ""
    return KIND_RULES[kind].spelling(typed) if kind else typed


def in_canonical_spelling(item: Try) -> Try:
    cited = item.mechanization
    reference = canonical_reference(cited.kind, cited.reference)
    if reference == cited.reference:
        return item
    return item.with_changes(mechanization=cited.with_changes(reference=reference))


def existence_by_form(kind: Kind, reference: str) -> Existence | None:
    """The answer, where it follows from whether the kind takes a reference and has one."""
    cites = KIND_RULES[kind].cites
    if cites and not reference:
        fix = f"Cite {cites}; `retro refs --kind {kind}` lists them."
        return Existence("required", f"a {kind} Try needs a reference", fix)
    if cites:
        return None
    if not reference:
        return Existence("none", f"{kind} names no mechanism")
    fix = "Remove the reference, or choose the kind of mechanism that it names."
    return Existence("forbidden", f"{kind} takes no reference, but cites {quoted(reference)}", fix)
