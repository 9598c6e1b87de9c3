"""What the work tree and git show about the mechanisms that a week cites."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .draft import Citation, Kind
from .evidence import NOT_RUN, Incident, MechanismState, ProofState, StoredReceipt, Wiring
from .policy import WindowName
from .week import Week

ExistenceState = Literal[
    "found", "none", "unknown", "missing", "invalid", "required", "forbidden", "stub", "checking"
]


class Existence(NamedTuple):
    """Whether a reference names a mechanism that exists."""

    state: ExistenceState
    message: str
    fix: str = ""

    @property
    def is_accepted(self) -> bool:
        return self.state in ("found", "none", "unknown")


@dataclass(frozen=True)
class Mechanism:
    """A test case, a command or the like, as it is in one version of the project."""

    reference: str
    source: str  # the file that defines it
    line: int = 1
    text: str = ""
    words: str = ""
    hashes: dict[str, str] = field(default_factory=dict[str, str])  # of it, and of what it runs
    marks: Sequence[str] = ()  # digests by which it is known under another name
    is_parsed: bool = True


class WorkPiece(NamedTuple):
    """One piece of a week's work: a case, a function, a step, a rule. It backs one Try."""

    id: str  # a digest, which is the same wherever and whenever the work is seen
    name: str
    what: str  # such as "new case"
    file: str
    words: str = ""
    before: str = ""  # its code, for showing
    after: str = ""
    size: int = 0  # its checks. Under the same name, more checks are more work
    test: str = ""  # the case that can be run to prove it
    command: str = ""  # the command whose step it is
    measure: str = ""  # the formula by which a quota is counted
    refused: int = 0  # how many commands prove it, if it is a rule
    mechanism: str = ""  # the cited mechanism that it was found in; none if through `paths`
    is_indirect: bool = False  # that mechanism only starts the code that gained it
    window: WindowName = "week"
    is_uncommitted: bool = False
    counted_in: Week | None = None  # another week, whose row it already backs
    counted_along: Sequence[str] = ()  # the ids of the work that went with it there

    @property
    def is_offered(self) -> bool:
        """A new case is listed as itself, and not again as each command that runs all tests."""
        return not self.counted_in and not (self.is_indirect and self.test)

    @property
    def source(self) -> str:
        return f"command {self.command}" if self.command else self.file


class FoundWork(NamedTuple):
    """What something gained in a window or, if nothing, why not."""

    pieces: Sequence[WorkPiece] = ()
    why_not: str = ""
    fix: str = ""
    doubt: str = ""  # why it cannot be told
    stub: str = ""  # why the one thing that was added does not count


class StoredProof(NamedTuple):
    """What the proofs ledger says about a test."""

    state: ProofState
    detail: str
    has_passed: bool
    sandbox: str
    when: str
    seconds: float
    is_later: bool = False  # it came after its week was recorded
    is_edited: bool = False  # since its week was recorded, the case has passed in another form
    on_prose: bool = False

    @property
    def is_not_run(self) -> bool:
        return self.sandbox == NOT_RUN

    def laid_over(self, evidence: StoredReceipt) -> StoredReceipt:
        """The evidence with this proof in place of its own."""
        return evidence.with_changes(proof=self.state, sandbox=self.sandbox, on_prose=self.on_prose)


Replacement = Literal["gone", "present", "never", "unverified"]


@dataclass(frozen=True)
class Receipt:
    """All that is known about what one Try cites."""

    existence: Existence
    whole: Mechanism | None = None  # what the reference names
    parts: Sequence[Mechanism] = ()  # the cases or jobs in it that a Try could be given
    path_hashes: dict[str, str] = field(default_factory=dict[str, str])
    work: FoundWork = field(default_factory=FoundWork)
    is_old: bool = False  # a stub that was a real mechanism as the week began
    replaced: dict[str, Replacement] = field(default_factory=dict[str, Replacement])
    unrelated: Sequence[str] = ()  # those that are gone, and of which it holds nothing
    test: str = ""  # the reference, if it is to a test
    proofs: dict[str, StoredProof] = field(default_factory=dict[str, StoredProof])  # by test
    wirings: dict[str, Wiring] = field(default_factory=dict[str, Wiring])  # by test


class CitableMechanism(NamedTuple):
    """A mechanism that a Try could cite."""

    kind: Kind
    mechanism: Mechanism
    pieces: Sequence[WorkPiece] = ()  # those that no other week has counted


@dataclass(frozen=True)
class Receipts:
    week: Week | None
    cited: dict[Citation, Receipt]  # one that is not here has not been asked about yet
    start_commit: str | None = None
    end_commits: dict[WindowName, str | None] = field(default_factory=dict[WindowName, str | None])
    offers: Sequence[CitableMechanism] = ()  # only after a survey
    unread: Sequence[tuple[Kind, str]] = ()  # why the offers of a kind may be incomplete
    incidents: Sequence[Incident] = ()  # in the mechanisms of earlier weeks
    stopped: Sequence[MechanismState] = ()  # their cases that once ran, and no longer can


NO_RECEIPTS = Receipts(None, {})  # the mechanisms have not been looked up yet
