"""The mechanisms that are cited by a path: any file that `paths` names, and a program."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ...models.paths import leaves_project
from ...models.receipts import Existence, FoundWork, Mechanism, Receipt, WorkPiece
from ...models.text import KnownNames, one_line, quoted
from ...shell.command import Command
from ..novelty.case_work import cases_in
from ..novelty.command_work import why_stub
from ..novelty.history_window import HistoryWindow
from ..novelty.program_work import work_in_code
from ..reading.code.outline import digest, file_opening, joined_words
from ..reading.config_files import config_rules_in, is_config
from ..reading.languages import language_of, may_be_code, suffix_of
from ..reading.project_tree import ProjectTree, once_per_tree
from .finder import MechanismFinder, receipt_for

PROSE_FIX = (
    "Write a check that enforces what it says, such as a test, a CI job, a git hook or a "
    "protocol rule, and cite that."
)
_PROSE = (".md", ".markdown", ".mdx", ".mdown", ".mkd", ".mdc", ".rst", ".adoc")
_COMMAND_KEYS = ("scripts", "jobs", "repos")  # counted step by step, and so not as rules too


def is_prose(path: str) -> bool:
    return suffix_of(path) in _PROSE


def as_prose(path: str) -> str:
    what = "Markdown, which is prose" if suffix_of(path).startswith(".m") else "prose"
    return f"{path} is {what}, and nothing enforces prose"


class PlainFiles(MechanismFinder):
    def references(self, tree: ProjectTree) -> Iterable[str]:
        return ()

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Receipt:
        try:
            blob_id = None if leaves_project(reference) else tree.files.blob_id(reference)
        except OSError as error:
            return Receipt(Existence("unknown", f"{quoted(reference, 120)}: {error.strerror}"))
        if blob_id is None:
            return Receipt(Existence("missing", f"{quoted(reference, 120)} does not exist"))
        own, words, is_stub = digest(blob_id), "", False
        if tree.is_code(reference):
            program = tree.program(reference)
            cases = [case for case in cases_in(tree, reference) if not case.stub]
            logic = program.logic or program.exit_calls
            own = digest(*logic, *sorted(case.digest for case in cases))
            words = program.words
            is_stub = not cases and program.is_idle and not program.all_logic
        shown = file_opening(tree.text(reference)[:20_000].split("\n"))
        whole = Mechanism(reference, reference, 1, shown, words, {reference: own}, [own])
        if is_stub:
            return Receipt(
                Existence("stub", f"{quoted(reference, 120)} only prints or exits"), whole
            )
        return receipt_for(reference, [whole], "the file exists")

    def work(self, reference: str, window: HistoryWindow) -> FoundWork:
        path = reference
        if is_prose(path):
            return FoundWork(why_not=as_prose(path), fix=PROSE_FIX)
        if ".retro" in path.split("/"):
            return FoundWork(why_not=f"{path} is one of the retrospective's own files")
        if why_not := window.why_unchanged(path):
            return FoundWork(why_not=why_not)
        if window.after.is_code(path):
            return work_in_code(path, window)
        before, after = window.before.text(path), window.after.text(path)
        if not is_config(path, after):
            return FoundWork(why_not=f"{path} is data, and not code or configuration")
        old, new = (config_rules_in(path, text, _COMMAND_KEYS) for text in (before, after))
        if not (rules := sorted(new - old)):
            return FoundWork(
                why_not=f"{path} gained no rule; versions and descriptions do not count"
            )
        piece_id, words = digest("rule", *rules), joined_words(rules)
        return FoundWork([WorkPiece(piece_id, path, "new rule", path, words, before, after)])


# A program in the project, such as `scripts/check.sh`, cited by its path.

_USUAL_PLACE = r"(?:.+/)?(?:scripts?|bin|tools|hack|\.?ci|cmd)/.+|[^/]+\.sh"
_GO_LIBRARY = re.compile(r"(?:.+/)?cmd/.+(?<!/main)\.go")  # Go keeps whole libraries under cmd/


class Programs(MechanismFinder):
    kind = "cli"

    def takes(self, reference: str, tree: ProjectTree) -> bool:
        is_path = (
            "/" in reference
            or is_prose(reference)
            or (suffix_of(reference) and may_be_code(reference))
        )
        commands = tree.commands
        is_command = reference in commands.defined or (
            not is_path and commands.doubt_about(reference)
        )
        return not is_command and bool(is_path or tree.is_code(reference))

    def references(self, tree: ProjectTree) -> Iterable[str]:
        roots = tree.test_roots
        usual = (
            path
            for path in tree.files.paths
            if re.fullmatch(_USUAL_PLACE, path) and may_be_code(path)
        )
        visible = (path for path in usual if path[0] == "." or not roots.hidden_folder_of(path))
        return [path for path in visible if not _GO_LIBRARY.fullmatch(path)]

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Receipt:
        shown = quoted(reference, 120)
        if leaves_project(reference):
            fix = "Give its path from the project's root."
            return Receipt(Existence("invalid", f"{shown} is absolute or leaves the project", fix))
        if is_prose(reference):
            return Receipt(Existence("invalid", one_line(as_prose(reference)), PROSE_FIX))
        file = PlainFiles().resolve(reference, tree)
        if file.whole is None:
            near = self._names(tree).suggestion(reference, 0.85) if suggest else ""
            return Receipt(
                file.existence._replace(fix=f"{near}Write the program before citing it.")
            )
        fix = "Cite the command or the test that uses it, and name it in the Try's `paths`."
        if not tree.is_code(reference):
            return Receipt(Existence("invalid", f"{shown} is no program", fix))
        if stub := _why_stub(reference, tree):
            fix = "Make it do the work before citing it."
            return Receipt(Existence("stub", one_line(f"{shown} {stub}"), fix), file.whole)
        if not (tree.program(reference).has_entry or tree.text(reference).startswith("#!")):
            return Receipt(
                Existence("invalid", f"{shown} is a library: started, it does nothing", fix)
            )
        is_parsed = language_of(reference, tree.files.read(reference) or b"") is not None
        return receipt_for(
            reference, [replace(file.whole, is_parsed=is_parsed)], "the program exists"
        )

    @once_per_tree
    def _names(self, tree: ProjectTree) -> KnownNames:
        return KnownNames(self.references(tree))

    def work(self, reference: str, window: HistoryWindow) -> FoundWork:
        work = work_in_code(reference, window)
        return work._replace(pieces=[piece._replace(mechanism=reference) for piece in work.pieces])


def _why_stub(path: str, tree: ProjectTree) -> str:
    if tree.program(path).is_idle:
        return "only prints or exits"
    if not tree.is_shell(path):
        return ""
    return why_stub(Command(path, path, "", tree.text(path)), tree)
