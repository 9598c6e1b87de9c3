"""A program in the project, such as `scripts/check.sh`, cited by its path."""

import re
from collections.abc import Iterable
from dataclasses import replace

from ...models.paths import leaves_project
from ...models.receipts import Lookup, Work
from ...models.text import KnownNames, one_line, quoted
from ...shell.command import Command
from ..command_stubs import why_stub
from ..history_window import HistoryWindow
from ..languages import language_of, may_be_code, suffix_of
from ..program_work import work_in_code
from ..project_tree import ProjectTree
from .plain_files import PROSE_FIX, PlainFiles, as_prose, is_prose
from .sort import MechanismSort, Resolved

_USUAL_PLACE = r"(?:.+/)?(?:scripts?|bin|tools|hack|\.?ci|cmd)/.+|[^/]+\.sh"


class Programs(MechanismSort):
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
        # Go keeps whole libraries under cmd/.
        return [path for path in visible if "cmd/" not in path or path.endswith("/main.go")]

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Resolved:
        shown = quoted(reference, 120)
        if leaves_project(reference):
            fix = "Give its path from the project's root."
            return Resolved(Lookup("invalid", f"{shown} is absolute or leaves the project", fix))
        if is_prose(reference):
            return Resolved(Lookup("invalid", one_line(as_prose(reference)), PROSE_FIX))
        file = PlainFiles().resolve(reference, tree)
        if file.whole is None:
            near = self._names(tree).suggestion(reference, 0.85) if suggest else ""
            return Resolved(file.lookup._replace(fix=f"{near}Write the program before citing it."))
        fix = "Cite the command or the test that uses it, and name it in mechanized.paths."
        if not tree.is_code(reference):
            return Resolved(Lookup("invalid", f"{shown} is no program", fix))
        if stub := _why_stub(reference, tree):
            fix = "Make it do the work before citing it."
            return Resolved(Lookup("stub", one_line(f"{shown} {stub}"), fix), file.whole)
        if not (tree.program(reference).has_entry or tree.text(reference).startswith("#!")):
            return Resolved(
                Lookup("invalid", f"{shown} is a library: started, it does nothing", fix)
            )
        is_parsed = language_of(reference, tree.files.read(reference) or b"") is not None
        return Resolved.of(
            reference, [replace(file.whole, is_parsed=is_parsed)], "the program exists"
        )

    def _names(self, tree: ProjectTree) -> KnownNames:
        return tree.once("program names", lambda: KnownNames(self.references(tree)))

    def work(self, reference: str, window: HistoryWindow) -> Work:
        work = work_in_code(reference, window)
        return work._replace(gains=[gain._replace(mechanism=reference) for gain in work.gains])


def _why_stub(path: str, tree: ProjectTree) -> str:
    if tree.program(path).is_idle:
        return "only prints or exits"
    if not tree.is_shell(path):
        return ""
    return why_stub(Command(path, path, "", tree.text(path)), tree)
