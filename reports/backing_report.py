"""What stands behind a Try, written out: its code, its commit, and its proof or why it has none."""

from datetime import datetime, tzinfo

from ..ledgers.facts import Facts
from ..mechanisms.backing import Backing
from ..mechanisms.kinds import ESCAPE_HATCHES, is_declared_here
from ..models.draft import Kind, Try
from ..models.evidence import Evidence
from ..models.text import one_line
from ..models.week import Week
from .code_lines import changed_code_lines, code_lines
from .lines import Line, Span, line_of


def backing_lines(backing: Backing, zone: tzinfo) -> list[Line]:
    then, before = backing.then, backing.before
    place: Line = [(f"{then.file}:{then.line}", "accent"), (f"  {_origin(backing, zone)}", "muted")]
    if before and before.text != then.text:
        # Of a whole file, only what changed backs the Try.
        context = 1 if then.is_whole_file else None
        code = changed_code_lines(then.file, before.text, then.text, context)
    else:
        code = code_lines(then.file, then.text)
    return [place, *code, *since_lines(backing)]


def since_lines(backing: Backing) -> list[Line]:
    """How the code has changed since its week, if it has."""
    if not backing.has_changed_since:
        return []
    if backing.now is None:
        return [line_of("! It has been removed or renamed since its week.", "warn")]
    change = changed_code_lines(backing.then.file, backing.then.text, backing.now.text, context=1)
    return [line_of("! It has changed since its week:", "warn"), *change]


def whole_change_lines(backing: Backing) -> list[Line]:
    """All that the week changed in the file."""
    file = backing.then.file
    if backing.file_before == backing.file_then:
        return [
            line_of("The week did not change this file.", "muted"),
            *code_lines(file, backing.file_then),
        ]
    return changed_code_lines(file, backing.file_before, backing.file_then)


def _origin(backing: Backing, zone: tzinfo) -> str:
    if (commit := backing.commit) is None:
        return "not committed" if backing.is_uncommitted else "no commit is known"
    day = datetime.fromtimestamp(commit.seconds, zone)
    return f"{commit.id[:8]} {day:%a %Y-%m-%d}  {one_line(commit.subject)}"


def proof_in_words(item: Try, week: Week | None, facts: Facts) -> Span:
    """Its proof, or the reason why it has none."""
    evidence, kind = item.evidence, item.mechanization.kind
    if evidence is None:
        return "", ""
    if evidence.is_proved and not evidence.test:
        return "✓ proved: the quota is read from a measure", "good"
    if evidence.is_proved:
        return "✓ proved: the test passes, and fails without the week's work", "good"
    if evidence.proof == "passes":
        return "! not proved: the test passes without the week's work too", "warn"
    if evidence.proof:
        rows = (row for row in reversed(facts.proofs) if row.reference == evidence.test)
        detail = next((row.detail for row in rows if row.week == str(week)), "it could not be run")
        if evidence.proof == "fails":
            return f"✗ the test fails: {detail}", "bad"
        return f"? not proved: {detail}", "warn"
    return f"not proved: {_why_never_run(evidence, kind, facts)}", "muted"


def _why_never_run(evidence: Evidence, kind: Kind | None, facts: Facts) -> str:
    if evidence.test:
        has_runner = bool(facts.policy.test_command)
        return "the test has not been run" if has_runner else "the policy has no testCommand"
    if kind in ESCAPE_HATCHES:
        return f"{kind} names no mechanism"
    if is_declared_here(kind):
        return "no measure reads this quota"
    return "no test case backs it, so there is nothing to run"
