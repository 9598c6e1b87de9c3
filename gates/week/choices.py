"""The references that a Try could cite, searched as one types."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...host.test_files import first_lines
from ...ledgers.workspace import Workspace
from ...models.facts import Catalog, Facts
from ...models.receipts import cited_subject
from ...models.references import KINDS_WITH_REFERENCE, Kind, canonical_reference
from ...models.text import comparable
from .novelty import quota_look


@dataclass(frozen=True)
class Choice:
    kind: Kind
    reference: str
    source: str
    definition: str | None  # None: the file itself is the definition
    is_built: bool = field(default=False, compare=False)  # in the week under review

    def preview(self, workspace: Workspace) -> str:
        if self.definition is None:
            return first_lines(workspace.root, self.source)
        return self.definition

    def to_json(self, workspace: Workspace) -> dict[str, object]:
        named = {"kind": self.kind, "reference": self.reference, "source": self.source}
        return {**named, "preview": self.preview(workspace), "built": self.is_built}


def choices(facts: Facts, kind: Kind | None = None, query: str = "") -> list[Choice]:
    """Those whose reference holds the query's characters in order, the tightest match first.

    Among equally good matches, what was built in the week comes first.
    """
    ranked: list[tuple[tuple[int, bool, int], Choice]] = []
    for each in (kind,) if kind else KINDS_WITH_REFERENCE:
        wanted = comparable(canonical_reference(each, query)).replace(" ", "")[:200]
        # Possessive, so that a long query cannot make the search backtrack.
        pattern = re.compile("".join(f"[^{re.escape(c)}]*+({re.escape(c)})" for c in wanted))
        for choice in _existing(facts.catalog, each):
            choice = replace(choice, is_built=_is_built(choice, facts))
            name = comparable(choice.reference)
            if wanted in name:
                ranked.append(((name != wanted, not choice.is_built, 0), choice))
            elif match := pattern.match(name):
                ranked.append(((2, not choice.is_built, match.end() - match.start(1)), choice))
    return [choice for _, choice in sorted(ranked, key=lambda entry: entry[0])]


def _is_built(choice: Choice, facts: Facts) -> bool:
    if facts.receipts is None:
        return False
    week, subject = facts.receipts.week, cited_subject(choice.kind, choice.reference)
    changes = (
        facts.receipts.changes(subject)
        if subject
        else quota_look(choice.reference, week, "grace", facts).changes
    )
    return any(facts.weeks.counted_states.get(one.after, set()) <= {week} for one in changes)


def chosen(catalog: Catalog, kind: Kind, reference: str) -> Choice | None:
    return next((one for one in _existing(catalog, kind) if one.reference == reference), None)


def _existing(catalog: Catalog, kind: Kind) -> Iterator[Choice]:
    if kind == "quota":
        for week, quotas in reversed(catalog.quotas.items()):
            yield Choice(kind, week, "quotas.jsonl", "; ".join(quota.summary for quota in quotas))
    elif kind == "commit-gate":
        yield from (Choice(kind, path, path, None) for path in sorted(catalog.tests.files))
    elif kind == "cli":
        for name, command in sorted(catalog.commands.defined.items()):
            yield Choice(kind, name, command.source, command.definition)
