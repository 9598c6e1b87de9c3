"""What a row stores about a Try's mechanism, and about what became of earlier ones."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import Field

from .base import Model
from .policy import WindowName
from .text import one_line, quoted

ProofState = Literal["bites", "passes", "fails", "unknown"]
AuditState = Literal[
    "gone", "failing", "edited-to-pass", "unwired",
    "unknown", "removed", "merged", "moved", "changed", "alive", "prose",
]  # fmt: skip

# What a proof's row has in place of a sandbox's name, on a machine with none.
UNSEALED, NOT_RUN = "unsealed", "not-run"

WORST_FIRST: tuple[AuditState, ...] = get_args(AuditState)
BROKEN: tuple[AuditState, ...] = ("gone", "failing", "edited-to-pass", "unwired")
QUIET: tuple[AuditState, ...] = ("removed", "merged", "moved", "changed")

# The names of the two incidents that no commit made.
UNCOMMITTED, UNTRACED = "uncommitted", "untraced"
_SHORT_ID = 7

TryKey = tuple[str, str]  # a medium, and a Try's text in its `comparable` form


def sandbox_note(sandbox: str) -> str:
    """Empty if nothing ran, or if the row is of a format that did not say."""
    if sandbox in ("", NOT_RUN):
        return ""
    return "(unsealed)" if sandbox == UNSEALED else f"(sandbox: {sandbox})"


class CountedPiece(Model):
    """The piece of work that backs a new Try."""

    id: str = ""
    """A digest, which is the same wherever the work is seen."""
    name: str = ""
    """The case, function, step or rule."""
    what: str = ""
    """The sort of work, such as "new case"."""
    size: int = 0
    """How many checks it has."""
    along: list[str] = []
    """The ids of the work in the Try's `paths` that went with it."""


class LineChange(Model):
    """How format 1 counted work: a file or a command, by the lines that it gained."""

    name: str = ""
    """The file or the command."""
    before: str = ""
    """Its digest as the week began."""
    after: str = ""
    """Its digest with the week's work."""
    gained: int = 0
    """How many lines it gained."""
    counted: bool = False
    """Whether this is the change that carried the Try."""


class Novelty(Model):
    verdict: Literal["new", "unknown"] | None = None
    """Whether git showed the work to be new, or could not tell."""
    detail: str = ""
    """What was found, in words."""
    window: WindowName | None = None
    """Whether the work was done in the week or in its days of grace."""
    start_commit: str | None = None
    """The commit that the work was compared with."""
    end_commit: str | None = None
    """The last commit of the window."""
    uncommitted: bool = False
    """Whether the work was only in the work tree."""
    piece: Annotated[CountedPiece | None, Field(alias="gain")] = None
    """The work that was counted."""
    line_changes: list[LineChange] = []
    """The work as format 1 counted it."""

    @property
    def counted_ids(self) -> list[str]:
        return [self.piece.id] if self.piece else [change.after for change in self.line_changes]


class CodeUse(Model):
    """Where the project uses a function that a case tests."""

    name: str = ""
    """The function or class."""
    file: str = ""
    """The file whose code leads to it."""
    through: list[str] = []
    """The functions between that code and it."""


class Wiring(Model):
    """How a case was tied into the project."""

    uses: list[CodeUse] = []
    """The code that it tests, as far as the project uses that."""
    unused: list[str] = []
    """The code that it tests, if nothing but tests uses any of that."""
    is_run: bool = True
    """Whether a command, hook or job of the project would run it."""
    build_tags: list[str] = []
    """If none would, the build tags that keep `go test` from seeing its file."""


def earns_a_proof(state: ProofState | None, wiring: Wiring | None) -> bool:
    """Whether a case fails without the week's code, and tests something that the project uses."""
    return state == "bites" and not (wiring and wiring.unused)


class StoredReceipt(Model):
    state: Literal["found", "unknown", "none"] | None = None
    """Whether the mechanism was found, could not be looked up, or needs no reference."""
    source: str = ""
    """The file that defines it."""
    detail: str = ""
    """What was found, in words."""
    mechanism: str = ""
    """The reference, down to the case or job that the Try was given."""
    parsed: bool = True
    """Whether its code was understood, and not only compared as text."""
    hashes: dict[str, str] = {}
    """Digests of the mechanism and of what it runs, by name."""
    marks: list[str] = []
    """Digests by which the audit knows it under another name."""
    line_hashes: dict[str, str] = {}
    """Format 1's digests, by name."""
    novelty: Novelty | None = None
    """Why it counted as new, if it did."""
    replaced: list[str] = []
    """The mechanisms that it took the place of."""
    unrelated: list[str] = []
    """Those of them of which it holds no name and no value."""
    test: str = ""
    """The case or file that a proof is about, if the Try rests on one."""
    proof: ProofState | None = None
    """What running that test showed."""
    sandbox: str = ""
    """What sealed that run. With no sandbox, `unsealed` or `not-run`."""
    on_prose: bool = False
    """Whether the test needs the week's prose, though it passes without the week's code."""
    wiring: Wiring | None = None
    """How that test was tied into the project."""
    quota_measure: str = ""
    """The measure that reads the quota, if the Try rests on one."""
    quota_met: bool = False
    """Whether the quota's week was over already, and had reached the target."""
    refused: int = 0
    """How many commands its rule refuses, if the protocol of the week's start let one through."""

    @property
    def is_proved(self) -> bool:
        return earns_a_proof(self.proof, self.wiring) or self.quota_met or self.refused > 0

    @property
    def is_not_run(self) -> bool:
        """Whether its test was left alone for want of a sandbox."""
        return self.sandbox == NOT_RUN


class MechanismState(Model):
    """What an audit found of a mechanism of an earlier week."""

    reference: str = ""
    """The case, job or command, as it was recorded."""
    state: AuditState = "alive"
    """What has become of it."""
    detail: str = ""
    """What was found, in words."""
    moved_to: str = ""
    """The reference by which it goes now, if that is another."""
    version: str = ""
    """A digest of it, if it was edited."""
    settled: str = ""
    """The latest version that raised no alarm, or was answered. The next edit is held to it."""
    commit: str = ""
    """The commit that did this, or `uncommitted`. Empty if none is known."""
    subject: str = ""
    """That commit's subject."""
    last_good: str = ""
    """The commit before that one."""
    last_name: str = ""
    """The reference by which it went there, if that was another."""
    is_judged: bool = False
    """Whether the verdict is final, so that nothing is run for it again."""
    is_skipped: bool = False
    """Whether its case is there, and its runner skips it."""
    not_run: str = ""
    """Why its case could not be run."""
    has_run: bool = False
    """Whether a case that could not be run once did."""
    week: str = ""
    """If it broke or changed: the week of the latest Try that rests on it."""
    medium: str = ""
    """That Try's medium."""
    text: str = ""
    """That Try's words."""
    is_graded: bool = False
    """Whether a week has graded it since it broke."""
    is_dropped: bool = False
    """Whether it has been retired."""

    @property
    def name_today(self) -> str:
        return self.moved_to or self.reference

    @property
    def name_before(self) -> str:
        return self.last_name or self.reference

    @property
    def is_broken(self) -> bool:
        return self.state in BROKEN and not self.is_dropped

    @property
    def needs_answer(self) -> bool:
        return self.is_broken and not self.is_graded

    @property
    def is_about_a_run(self) -> bool:
        """Whether only a run of today's case can show this state, or end it."""
        return self.state == "failing" or self.is_skipped

    @property
    def incident(self) -> str:
        """The name of its incident, as a grade gives it."""
        return UNCOMMITTED if self.commit == UNCOMMITTED else self.commit[:_SHORT_ID] or UNTRACED

    def is_same_as(self, other: "MechanismState") -> bool:
        """Whether both tell of one event. A grade answers for one edit, and not for the next."""
        return (self.state, self.version) == (other.state, other.version)

    @property
    def what_broke(self) -> str:
        detail = self.detail and f" ({self.detail})"
        state = "was edited to pass" if self.state == "edited-to-pass" else f"is {self.state}"
        return one_line(f"{self.reference} {state}{detail}")


class WeekAudit(Model):
    """The audit that was made as a week was recorded."""

    ran: int = 0
    """How many cases of earlier weeks were run."""
    commit: str = ""
    """The commit that the work tree stood on."""
    sealed: list[str] = []
    """The cases that passed in a sandbox, if no proof or earlier row says that they can."""
    changes: list[MechanismState] = []
    """Each mechanism that broke, changed, could not be run or recovered since the row before."""


class Incident(NamedTuple):
    """All that one commit, or the uncommitted work, did to mechanisms in force."""

    mechanisms: Sequence[MechanismState]  # the worst first
    tries: Mapping[str, Collection[TryKey]] = {}  # those on each broken mechanism

    @property
    def worst(self) -> MechanismState:
        return self.mechanisms[0]

    @property
    def name(self) -> str:
        return self.worst.incident

    def is_named(self, typed: str) -> bool:
        """Whether a grade's `incident` means this one. It may give more of the commit's id."""
        typed = typed.strip().lower()
        return typed.startswith(self.name) and (self.worst.commit or UNTRACED).startswith(typed)

    @property
    def alarms(self) -> list[MechanismState]:
        return [found for found in self.mechanisms if found.state in BROKEN]

    @property
    def needs_answer(self) -> bool:
        return any(found.needs_answer for found in self.mechanisms)

    @property
    def all_clear(self) -> str:
        """What may be said of an incident with no alarm. Only a run can clear an edited case."""
        return "no alarm" if all(found.is_judged for found in self.mechanisms) else "no verdict yet"

    @property
    def can_be_kept(self) -> bool:
        """An edited case still passes, so its Try may be kept knowingly."""
        return all(found.state == "edited-to-pass" for found in self.alarms)

    @property
    def title(self) -> str:
        return f"{self.name} {quoted(self.worst.subject, 72)}" if self.worst.subject else self.name

    @property
    def tally(self) -> str:
        counts = Counter(found.state for found in self.mechanisms)
        return ", ".join(f"{count} {state}" for state, count in counts.items())

    @property
    def summary(self) -> str:
        """One sentence, which names the worst of its mechanisms."""
        worst = self.worst
        others = f"{self.tally}. " if len(self.mechanisms) > 1 else ""
        behind = f"behind {quoted(worst.text, 200)} ({worst.week})"
        return f"{self.title}: {others}{worst.what_broke}, {behind}"

    @property
    def how_to_answer(self) -> str:
        verdict = "kept" if self.can_be_kept else "dropped"
        grade = f"{{incident: {self.name}, verdict: {verdict}, note: WHY}}"
        return f"Mend it and run `retro audit`, or answer it in the draft's priorTryReview: {grade}"

    def to_json(self) -> dict[str, object]:
        return {
            "incident": self.name,
            "subject": self.worst.subject or None,
            "mechanisms": [found.reference for found in self.mechanisms],
            "summary": self.summary,
        }


def incidents_of(states: Iterable[MechanismState]) -> list[Incident]:
    """Group the states by their cause. What needs an answer comes first, and then the worst."""

    def gravity(found: MechanismState) -> tuple[bool, int]:
        return not found.needs_answer, WORST_FIRST.index(found.state)

    by_commit: dict[str, list[MechanismState]] = {}
    for found in sorted(states, key=gravity):
        by_commit.setdefault(found.commit, []).append(found)
    return list(map(Incident, by_commit.values()))


def not_run_by_cause(states: Iterable[MechanismState]) -> dict[str, list[str]]:
    """The references of the cases that could not be run, under each cause."""
    by_cause: dict[str, list[str]] = {}
    for found in states:
        if found.not_run:
            by_cause.setdefault(found.not_run, []).append(found.reference)
    return by_cause
