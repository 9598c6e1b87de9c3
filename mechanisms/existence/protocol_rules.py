"""An executable rule of the protocol, cited as `.retro/protocol.yaml::RULE`."""

import json
from collections.abc import Iterable
from pathlib import Path

from ...documents.yaml_reader import read_document
from ...ledgers.protocol_file import protocol_rules_in
from ...ledgers.workspace import FOLDER
from ...models.protocol import Protocol, ProtocolRule
from ...models.receipts import Existence, FoundWork, Mechanism, Receipt, WorkPiece
from ...models.text import KnownNames, one_line, quoted
from ..kinds import split_reference
from ..novelty.history_window import HistoryWindow
from ..reading.code.outline import digest, excerpt, joined_words
from ..reading.config_files import block_of
from ..reading.project_tree import ProjectTree, once_per_tree
from .finder import MechanismFinder, receipt_for

PROTOCOL_FILES = [f"{FOLDER}/protocol.{suffix}" for suffix in ("yaml", "yml", "json")]


class ProtocolRules(MechanismFinder):
    kind = "commit-gate"

    def takes(self, reference: str, tree: ProjectTree) -> bool:
        return split_reference(reference)[0] in PROTOCOL_FILES

    def references(self, tree: ProjectTree) -> Iterable[str]:
        return filter(tree.has, PROTOCOL_FILES)

    def defined_in(self, path: str, tree: ProjectTree) -> Iterable[str]:
        return [path] if path in PROTOCOL_FILES else []

    def resolve(self, reference: str, tree: ProjectTree, suggest: bool = False) -> Receipt:
        path, id = split_reference(reference)
        if (rules := _rules(path, tree)) is None:
            message = f"{quoted(reference, 120)} was not verified: {path} is not sound"
            return Receipt(
                Existence("unknown", message, "`retro protocol audit` says what to repair.")
            )
        named = [rule for rule in rules if id in ("", rule.id)]
        stubs = {rule.id: _why_stub(rule, rules, tree) for rule in named}
        if live := [_mechanism(path, rule, tree) for rule in named if not stubs[rule.id]]:
            return receipt_for(reference, live, "the rule is checked")
        if named and (stub := stubs[named[0].id]):
            return Receipt(stub, _mechanism(path, named[0], tree))
        near = KnownNames(rule.id for rule in rules).suggestion(id) if suggest else ""
        message = f"there is no rule in {path}"
        if rules:
            message = f"the protocol has no rule {quoted(id)}"
        return Receipt(Existence("missing", message, f"{near}Write the rule before citing it."))

    def work(self, reference: str, window: HistoryWindow) -> FoundWork:
        path, id = split_reference(reference)
        versions = [_rules(file, window.before) for file in PROTOCOL_FILES]
        if None in versions or (after := _rules(path, window.after)) is None:
            return FoundWork(doubt=f"as it was then, {path} was not sound")
        before = [rule for rules in versions for rule in rules or ()]
        live = {part.reference for part in self.resolve(reference, window.now).parts}
        today = {rule.id: rule for rule in _rules(path, window.now) or ()}
        pieces = [
            _piece(path, rule, window, any(old.id == rule.id for old in before))._replace(
                refused=_newly_refused(today[rule.id], before, after, window.now.root)
            )
            for rule in after
            if f"{path}::{rule.id}" in live and _demands(rule) not in map(_demands, before)
        ]
        cited = f"the rule {id}" if id else path
        return FoundWork(pieces, one_line(f"{cited} demands nothing new"))


@once_per_tree
def _rules(path: str, tree: ProjectTree) -> list[ProtocolRule] | None:
    """The rules in a protocol file, or None if the file has errors."""
    if (data := tree.files.read(path)) is None:
        return []
    document = read_document(path, data, is_settings=True)
    rules, errors = protocol_rules_in(document)
    return None if document.faults or errors else rules


def _why_stub(rule: ProtocolRule, rules: list[ProtocolRule], tree: ProjectTree) -> Existence | None:
    if not rule.is_enforced:
        fix = "Give it something to check: never, a measure, a flag, requireFields or files."
        return Existence("stub", f"the rule {quoted(rule.id)} is only prose", fix)
    if rule.refuses:
        from ...protocol.refusals import failed_refusals

        if failed := failed_refusals(rule, Protocol(rules), tree.root):
            message = f"the rule {quoted(rule.id)} does not hold: {failed[0].message}"
            return Existence("stub", message, "Widen the rule, or correct that command.")
    return None


def _newly_refused(
    rule: ProtocolRule, before: list[ProtocolRule], after: list[ProtocolRule], root: Path
) -> int:
    """How many commands prove the rule: its `refuses`, if it took the week to refuse them."""
    if not rule.refuses:
        return 0
    from ...protocol.refusals import lacks_its_measure, refuses_all

    if lacks_its_measure(rule, root) or refuses_all(rule, Protocol(before), root):
        return 0
    return len(rule.refuses) if refuses_all(rule, Protocol(after), root) else 0


def _demands(rule: ProtocolRule) -> str:
    wording = ("id", "why", "claim", "basis", "prose", "refuses")
    demands = {key: value for key, value in rule.to_json().items() if key not in wording}
    return digest("protocol", json.dumps(demands, sort_keys=True))


def _mechanism(path: str, rule: ProtocolRule, tree: ProjectTree) -> Mechanism:
    reference, text = f"{path}::{rule.id}", tree.text(path)
    block = block_of(text, f"id: {rule.id}")
    line = text.count("\n", 0, max(text.find(block), 0)) + 1
    shown, own = excerpt(block.split("\n")), _demands(rule)
    return Mechanism(reference, path, line, shown, joined_words([block]), {reference: own}, [own])


def _piece(path: str, rule: ProtocolRule, window: HistoryWindow, is_edit: bool) -> WorkPiece:
    now = _mechanism(path, rule, window.after)
    before = _mechanism(path, rule, window.before).text if is_edit else ""
    what = "rule changed" if is_edit else "new rule"
    name = now.reference
    return WorkPiece(_demands(rule), name, what, path, now.words, before, now.text, mechanism=name)
