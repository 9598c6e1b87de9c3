"""Any file of the project, as `paths` names it: code, configuration, data or prose."""

from collections.abc import Iterable

from ...models.paths import leaves_project
from ...models.receipts import Gain, Lookup, Mechanism, Work
from ...models.text import quoted
from ..case_work import cases_in
from ..code.outline import digest, file_opening, joined_words
from ..config_files import config_rules_in, is_config
from ..history_window import HistoryWindow
from ..languages import suffix_of
from ..program_work import work_in_code
from ..project_tree import ProjectTree
from .sort import MechanismSort, Resolved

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


class PlainFiles(MechanismSort):
    def references(self, tree: ProjectTree) -> Iterable[str]:
        return ()

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Resolved:
        try:
            blob_id = None if leaves_project(reference) else tree.files.blob_id(reference)
        except OSError as error:
            return Resolved(Lookup("unknown", f"{quoted(reference, 120)}: {error.strerror}"))
        if blob_id is None:
            return Resolved(Lookup("missing", f"{quoted(reference, 120)} does not exist"))
        own, words, is_stub = digest(blob_id), "", False
        if tree.is_code(reference):
            program = tree.program(reference)
            cases = [case for case in cases_in(tree, reference) if not case.stub]
            own = digest(*program.logic, *sorted(case.digest for case in cases))
            words = program.words
            is_stub = not cases and program.is_idle and not program.logic
        shown = file_opening(tree.text(reference)[:20_000].split("\n"))
        whole = Mechanism(reference, reference, 1, shown, words, {reference: own}, [own])
        if is_stub:
            return Resolved(Lookup("stub", f"{quoted(reference, 120)} only prints or exits"), whole)
        return Resolved.of(reference, [whole], "the file exists")

    def work(self, reference: str, window: HistoryWindow) -> Work:
        path = reference
        if is_prose(path):
            return Work(why_not=as_prose(path), fix=PROSE_FIX)
        if ".retro" in path.split("/"):
            return Work(why_not=f"{path} is one of the retrospective's own files")
        if why_not := window.why_unchanged(path):
            return Work(why_not=why_not)
        if window.after.is_code(path):
            return work_in_code(path, window)
        before, after = window.before.text(path), window.after.text(path)
        if not is_config(path, after):
            return Work(why_not=f"{path} is data, and not code or configuration")
        old, new = (config_rules_in(path, text, _COMMAND_KEYS) for text in (before, after))
        if not (rules := sorted(new - old)):
            return Work(why_not=f"{path} gained no rule; versions and descriptions do not count")
        gain_id, words = digest("rule", *rules), joined_words(rules)
        return Work([Gain(gain_id, path, "new rule", path, words, before, after)])
