"""Whether a reference names a mechanism that exists."""

import posixpath
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from ...models.evidence import Evidence
from ...models.facts import Catalog, Commands, TestFiles
from ...models.references import KINDS_WITH_REFERENCE, Kind, is_under, leaves_project
from ...models.text import closest, did_you_mean, one_line, quoted
from ...models.week import Week

_WHAT_TO_CITE = {
    "quota": "an ISO week in the quota ledger",
    "commit-gate": "a test file",
    "cli": "a command that the project defines",
}


@dataclass(frozen=True)
class Lookup:
    state: Literal[
        "found", "none", "unknown", "missing", "invalid", "required", "forbidden", "stub"
    ]
    message: str
    fix: str = ""
    source: str = ""

    @property
    def evidence(self) -> Evidence | None:
        """What a row would store; nothing, if the reference is refused."""
        if self.state == "unknown":
            return Evidence(state="unknown", source=self.source, detail=self.message)
        if self.state in ("found", "none"):
            return Evidence(state=self.state, source=self.source)
        return None


def look_up(catalog: Catalog, kind: Kind, reference: str, suggest: bool = True) -> Lookup:
    """Judge a reference in its canonical spelling."""
    if kind not in KINDS_WITH_REFERENCE:
        if not reference:
            return Lookup("none", f"{kind} names no mechanism")
        fix = "Remove the reference, or choose the kind of mechanism that it names."
        return Lookup("forbidden", f"{kind} takes no reference, but cites {quoted(reference)}", fix)
    if not reference:
        fix = f"Cite {_WHAT_TO_CITE[kind]}; `retro refs --kind {kind}` lists them."
        return Lookup("required", f"a {kind} Try needs a reference", fix)
    if kind == "commit-gate":
        return _test_file(catalog.tests, reference, suggest)
    if kind == "cli":
        return _command(catalog.commands, reference, suggest)
    return _quota(catalog, reference)


def _test_file(tests: TestFiles, path: str, suggest: bool) -> Lookup:
    shown = quoted(path, 120)
    if path in tests.files:
        return Lookup("found", "the test file exists", source=path)
    roots = " or ".join(f"{root}/" for root in tests.roots) or "a test root"
    fix = f"Cite a regular file under {roots}, relative to the project's root."
    if leaves_project(path):
        return Lookup("invalid", f"{shown} is absolute or leaves the project", fix)
    if (file := path.partition("::")[0]) in tests.files:
        return Lookup(
            "invalid", f"{shown} names a test inside a file", f"Cite {one_line(file)} alone."
        )
    if path in tests.folders:
        return Lookup("invalid", f"{shown} is a folder", fix)
    for place, cause in tests.refused.items():
        if is_under(path, place):
            return Lookup("invalid", f"{quoted(place, 120)} {cause}", fix)
    for folder, cause in tests.unreadable.items():
        if is_under(path, folder):
            message = f"{shown} was not verified: {one_line(folder)} cannot be read ({cause})"
            return Lookup("unknown", message, "Make the folder readable.", folder)
    near = did_you_mean(_near_test(path, frozenset(tests.files)) if suggest else None)
    if not any(is_under(path, root) for root in tests.roots):
        return Lookup("invalid", f"{shown} is not under {roots}", near + fix)
    return Lookup("missing", f"{shown} does not exist", f"{near}Write the test before citing it.")


def _command(commands: Commands, name: str, suggest: bool) -> Lookup:
    if command := commands.defined.get(name):
        return Lookup("found", f"defined in {command.source}", source=command.source)
    near = did_you_mean(_near(name, frozenset(commands.defined)) if suggest else None)
    if doubt := commands.doubt_about(name):
        message = f"{quoted(name)} was not verified: {doubt.source} cannot be read ({doubt.cause})"
        fix = f"{near}Repair {doubt.source} to have the command checked."
        return Lookup("unknown", one_line(message), fix, doubt.source)
    fix = (
        f"{near}Add it to package.json, pyproject.toml, a Makefile or a justfile before citing it."
    )
    return Lookup("missing", f"the project defines no command {quoted(name)}", fix)


def _quota(catalog: Catalog, reference: str) -> Lookup:
    if reference in catalog.quotas:
        return Lookup("found", "the quota is declared", source="quotas.jsonl")
    try:
        week = Week.parse(reference)
    except ValueError as cause:
        return Lookup("invalid", one_line(str(cause)), "Cite the week that the quota is for.")
    near = next((str(one) for one in (week + 1, week - 1) if str(one) in catalog.quotas), None)
    declare = f"Declare it first: retro quota declare {week} --name TEXT --target N"
    return Lookup("missing", f"no quota is declared for {week}", did_you_mean(near) + declare)


@lru_cache(maxsize=1024)
def _near(name: str, names: frozenset[str]) -> str | None:
    near = closest(name[:200], names)
    return near and one_line(near)


@lru_cache(maxsize=1024)
def _near_test(path: str, files: frozenset[str]) -> str | None:
    """Compare names alone: with the shared folder and suffix, every test would look close."""

    def stem(file: str) -> str:
        return posixpath.basename(file).partition(".")[0].removeprefix("test_")

    near = closest(stem(path)[:200], map(stem, files), cutoff=0.75)
    namesakes = sorted(file for file in files if stem(file) == near)
    return one_line(closest(path[:200], namesakes, cutoff=0) or "") or None
