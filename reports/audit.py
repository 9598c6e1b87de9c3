"""Are the mechanisms of past weeks still there?"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..gates.week.lookup import look_up
from ..gates.week.receipts import definition_name, everything_in, presence
from ..host.git import GitError
from ..host.trees import renames
from ..models.draft import Try
from ..models.evidence import Evidence
from ..models.facts import Facts
from ..models.receipts import Presence, Subject, readings_of, subjects_of
from ..models.references import leaves_project
from ..models.rows import WeekRow
from ..models.text import comparable, one_line
from ..models.week import Week
from .lines import Line, Span, Tone, line_of

State = Literal["alive", "changed", "moved", "merged", "gone", "unknown", "prose"]
Verdict = tuple[State, str]

_SURVIVING = ("alive", "changed", "moved", "merged")
_TONES: dict[State, Tone] = {"gone": "bad", "unknown": "warn", "prose": "muted"}
_AGES = {4: "under 4 weeks", 13: "4 to 12 weeks", 52: "13 to 51 weeks", 10**6: "a year or more"}


@dataclass(frozen=True)
class Entry:
    week: Week
    medium: str
    item: Try
    state: State
    detail: str
    is_dropped: bool  # a later week said so

    @property
    def is_lost(self) -> bool:
        return self.state == "gone" and not self.is_dropped

    @property
    def reference(self) -> str:
        return self.item.mechanization.reference or ", ".join(self.item.mechanized.paths)

    @property
    def span(self) -> Span:
        return f"{'✗ ' * self.is_lost}{self.state}", "muted" if self.is_dropped else _TONES.get(
            self.state, "good"
        )

    def to_json(self) -> dict[str, object]:
        return {
            "week": str(self.week),
            "medium": self.medium,
            "text": self.item.text,
            "kind": self.item.mechanization.kind,
            "reference": self.reference or None,
            "state": self.state,
            "detail": self.detail,
            "dropped": self.is_dropped,
        }


class Audit:
    def __init__(self, root: Path, facts: Facts) -> None:
        self._root, self._facts = root, facts
        self._present: dict[Subject, Presence] = {}

    def of_all(self) -> list[Entry]:
        return [entry for row in self._facts.weeks.winners() for entry in self.of(row)]

    def of(self, row: WeekRow) -> list[Entry]:
        entries: list[Entry] = []
        for path, item in row.draft.tries():
            state, detail = self._judge(item, row.evidence.get(path) or Evidence(), row.week)
            if state == "gone" and row.is_imported:
                state, detail = "unknown", "it was imported, and never seen to exist"
            is_dropped = state == "gone" and self._dropped.get(item.mechanism, row.week) > row.week
            entries.append(Entry(row.week, str(path[1]), item, state, detail, is_dropped))
        return entries

    def _judge(self, item: Try, evidence: Evidence, week: Week) -> Verdict:
        kind, reference = item.mechanization.kind, item.mechanization.reference
        lookup = (
            look_up(self._facts.catalog, kind, reference, suggest=False)
            if kind and reference
            else None
        )
        if lookup and lookup.state == "unknown":
            return "unknown", lookup.message
        if lookup and kind == "quota":
            return ("alive", "") if lookup.state == "found" else ("gone", lookup.message)
        subjects = subjects_of(item)
        if not (kind and subjects and subjects[0].name):
            return "prose", ""
        # The reference is the mechanism. Without one, the files that carried the Try are.
        subjects = (
            subjects[:1]
            if reference
            else [one for one in subjects if one.name in evidence.hashes] or subjects
        )
        verdicts = [self._judge_subject(subject, evidence, week) for subject in subjects]
        return min(
            verdicts, key=lambda one: ("gone", "merged", "moved", "changed", "alive").index(one[0])
        )

    def _judge_subject(self, subject: Subject, evidence: Evidence, week: Week) -> Verdict:
        now = self._presence(subject)
        if now.is_stub:
            return "gone", "only a stub is left"
        if now.hashes:
            differing = [
                part
                for part, digest in now.hashes.items()
                if evidence.hashes.get(part, digest) != digest
            ]
            return (
                ("changed", ", ".join(part for part in differing if part != subject.name))
                if differing
                else ("alive", "")
            )
        moved_to = self._twin_of(subject, evidence)
        for gone in filter(None, (subject, self._renamed.get(subject))):
            since, into = self._absorbed.get(gone, (week - 1, ""))
            if since >= week:
                return "merged", f"into {into} in {since}"
        return ("moved", f"to {moved_to}") if moved_to else ("gone", "")

    def _presence(self, subject: Subject) -> Presence:
        if subject not in self._present:
            self._present[subject] = presence(self._root, self._facts.catalog, subject)
        return self._present[subject]

    def _twin_of(self, subject: Subject, evidence: Evidence) -> str | None:
        renamed = self._renamed.get(subject)
        if renamed and self._presence(renamed).hashes:
            return renamed.name
        return self._by_digest.get(evidence.hashes.get(_own_part(subject), ""))

    @cached_property
    def _by_digest(self) -> dict[str, str]:
        everything = sorted(everything_in(self._facts.catalog))
        return {
            self._presence(one).hashes.get(_own_part(one), "none"): one.name for one in everything
        }

    @cached_property
    def _renamed(self) -> dict[Subject, Subject]:
        """Each old file's latest name, as git follows it."""
        named = (
            subject
            for row in self._facts.weeks.winners()
            for _, item in row.draft.tries()
            for subject in subjects_of(item)
        )
        folders = {
            one.name.partition("/")[0]
            for one in named
            if one.type == "file" and one.name and not leaves_project(one.name)
        }
        try:
            moves = renames(self._root, {*folders, *self._facts.policy.test_roots})
        except GitError:
            return {}
        latest: dict[str, str] = {}
        for old, new in reversed(moves):
            latest.setdefault(old, latest.get(new, new))
        return {Subject("file", old): Subject("file", new) for old, new in latest.items()}

    @cached_property
    def _absorbed(self) -> dict[Subject, tuple[Week, str]]:
        return {
            reading: (row.week, item.mechanization.reference or one_line(item.text))
            for row in self._facts.weeks.winners()
            for _, item in row.draft.tries()
            for name in item.mechanized.replaces
            for reading in readings_of(name)
        }

    @cached_property
    def _dropped(self) -> dict[object, Week]:
        """For each mechanism, the latest week that graded a Try citing it as dropped."""
        cited: dict[str, set[object]] = {}
        dropped: dict[object, Week] = {}
        for row in self._facts.weeks.winners():
            grades = (
                grade for medium in row.draft.media.values() for grade in medium.prior_try_review
            )
            for grade in (grade for grade in grades if grade.verdict == "dropped"):
                dropped |= dict.fromkeys(cited.get(comparable(grade.text), ()), row.week)
            for _, item in row.draft.tries():
                cited.setdefault(comparable(item.text), set()).add(item.mechanism)
        return dropped


def _own_part(subject: Subject) -> str:
    return subject.name if subject.type == "file" else definition_name(subject.name)


def audit_lines(entries: Sequence[Entry], this_week: Week) -> Iterator[Line]:
    """Survival, then each Try whose mechanism is not as it was recorded, losses first."""
    if not entries:
        yield [("No Try is recorded yet.", "muted")]
        return
    states = Counter(entry.state for entry in entries)
    yield [
        (f"{len(entries)} Try: ", "strong"),
        (", ".join(f"{count} {state}" for state, count in states.most_common()), ""),
    ]

    for by in ("kind", "age"):
        yield from (line_of(""), line_of(f"By {by}", "strong"))
        for name, group in survival_by(by, entries, this_week).items():
            left_out = ", ".join(
                f"{group.states[one]} {one}" for one in ("unknown", "prose") if group.states[one]
            )
            note = left_out and f"  (not counted: {left_out})"
            yield [
                (f"  {name:<16}{group.surviving} of {group.judged} survive", ""),
                (note, "muted"),
            ]
    notable = [entry for entry in entries if entry.state not in ("alive", "prose")]
    if notable:
        yield []
    for entry in sorted(notable, key=lambda entry: (not entry.is_lost, entry.state == "changed")):
        note = "graded as dropped" if entry.is_dropped else entry.detail
        yield [
            (f"{entry.week} ", "muted"),
            entry.span,
            (f" {entry.reference}", "accent"),
            (note and f" ({note})", "muted"),
        ]
        yield [(f"    {entry.medium}: ", "muted"), (one_line(entry.item.text), "")]
    if any(entry.is_lost for entry in entries):
        yield []
        yield [
            (
                "Restore what is gone, or grade its Try as dropped in a later week.",
                "bad",
            )
        ]


@dataclass(frozen=True)
class Survival:
    states: Counter[State]

    @property
    def surviving(self) -> int:
        return sum(self.states[state] for state in _SURVIVING)

    @property
    def judged(self) -> int:
        return self.surviving + self.states["gone"]


def survival_by(by: str, entries: Sequence[Entry], this_week: Week) -> dict[str, Survival]:
    """By kind, or by age from the youngest."""
    groups: dict[str, Survival] = {}
    for entry in entries if by == "kind" else reversed(entries):
        weeks = (this_week.monday - entry.week.monday).days // 7
        age = next(name for limit, name in _AGES.items() if weeks < limit)
        name = entry.item.mechanization.kind or "no kind" if by == "kind" else age
        groups.setdefault(name, Survival(Counter())).states[entry.state] += 1
    return groups
