"""Whether the ledgers are whole, and what a merge has left unsettled."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from ..host.file_history import commit_times, is_shallow
from ..host.git import Git, GitError
from ..host.ssh_keygen import NOT_INSTALLED
from ..models.errors import RetroError
from ..models.json_values import Json
from ..models.lines import Line, labelled, line_of
from ..models.public_key import PublicKey
from ..models.text import counted, quoted
from ..models.week import Week
from .enrolled_key import displacement, key_standing
from .facts import Facts
from .gather_facts import gather_facts
from .integrity import Damage, Inspection
from .ledger import DECISIONS, LEDGERS, LEVERAGE, WEEKS, Ledger
from .leverage_board import LeverageRow
from .rows import Row
from .signatures import IgnoredRow, Signatures
from .weeks import WeekRow
from .workspace import UNIGNORE, Workspace, ignored_by_git

_SLACK = timedelta(days=1)  # the policy's time zone may have changed since


class VerifyResult(NamedTuple):
    problems: list[Damage]
    rows: int
    accepted: int
    unchecked: list[str]  # what could not be checked, and why

    @property
    def damage(self) -> list[Damage]:
        """The problems that stop a commit, and that the operator may accept.

        A fork, a broken cap, a wrong key and an ignored ledger have no subject: each has a remedy.
        """
        return [problem for problem in self.problems if problem.subject]

    def to_json(self) -> Json:
        return {
            "ok": not self.problems,
            "rows": self.rows,
            "accepted": self.accepted,
            "problems": [problem.to_json() for problem in self.problems],
            "unchecked": self.unchecked,
        }


def verify(
    workspace: Workspace, committing_in: Git | None = None, key: PublicKey | None = None
) -> VerifyResult:
    """Check every ledger. With `committing_in`, hold its staged files against HEAD."""
    facts = gather_facts(workspace)
    inspections = {ledger: Inspection.of(workspace, ledger) for ledger in LEDGERS}
    git, unchecked = _usable_history(committing_in or Git(workspace.root))
    damage: list[Damage] = []
    for inspection in inspections.values():
        try:
            removed = list(inspection.removed(git, latest_only=bool(committing_in)))
        except GitError as cause:
            unchecked.append(f"rows cut from the end of {inspection.name} would go unseen: {cause}")
            removed = list(inspection.removed(None, latest_only=False))
        if count := inspection.unhashed_versions:
            versions = counted(count, "old version")
            unchecked.append(f"{versions} of {inspection.name} were compared by length alone")
        damage += sorted((*inspection.damage, *removed), key=lambda problem: problem.line)
    if not committing_in:  # a merge can bring this about, and must not be stopped
        foreign, undated = _foreign_evidence(facts, git, inspections[WEEKS])
        damage += foreign
        if undated:
            weeks = counted(undated, "week")
            unchecked.append(f"the evidence of {weeks} was not dated: this clone lacks its commits")
        damage += _bad_signatures(facts, inspections)
    if count := sum(entry.is_unchecked for entry in facts.signatures.ignored):
        unchecked.append(f"{counted(count, 'signature')} went unchecked: {NOT_INSTALLED}")
    accepted = facts.decisions.accepted_damage
    problems = [problem for problem in damage if problem.key not in accepted]
    settled = len(damage) - len(problems)
    problems += (*_forks(facts, inspections[WEEKS]), *_broken_caps(facts, inspections[LEVERAGE]))
    problems += _wrong_key(workspace, facts.signatures, key, inspections[DECISIONS])
    if not committing_in:
        problems += _ignored_ledgers(workspace, inspections.values())
    if key is None:
        unchecked += _keys_said_to_be_lost(facts.signatures)
    rows = sum(len(inspection.ids) for inspection in inspections.values())
    return VerifyResult(problems, rows, settled, unchecked)


def restore_rows(workspace: Workspace) -> int:
    """Append each removed row that git still has, unless its loss was accepted. Gives the count."""
    with workspace.locked():
        lost = [problem for problem in verify(workspace).problems if problem.lost_row]
        for ledger in LEDGERS:
            name = workspace.name_of(ledger.path(workspace))
            lines = [problem.lost_row for problem in lost if problem.file == name]
            try:
                rows = list(map(ledger.row_in, lines))
            except ValueError as cause:
                raise RetroError(f"{name}: git holds a line that is no row: {cause}.") from None
            if rows:
                ledger.write(workspace, rows)
    return len(lost)


def _ignored_ledgers(workspace: Workspace, inspections: Iterable[Inspection]) -> Iterator[Damage]:
    names = [inspection.name for inspection in inspections if inspection.lines]
    fix = f"Run `retro init`, which outranks the rule if it can. Otherwise: {UNIGNORE}"
    for name, rule in ignored_by_git(workspace, names).items():
        yield Damage("ignored", name, 1, f"git never commits this ledger: the rule {rule}", fix)


def _usable_history(git: Git) -> tuple[Git | None, list[str]]:
    """The repository if there is one, and what it cannot show."""
    try:
        is_cut_short = is_shallow(git)
    except GitError as cause:
        return None, [f"rows cut from a ledger's end would go unseen: {cause}"]
    unseen = "rows that earlier commits removed would go unseen: the clone is shallow"
    return git, [f"{unseen}. Run `git fetch --unshallow`"] if is_cut_short else []


def _foreign_evidence(facts: Facts, git: Git | None, weeks: Inspection) -> tuple[list[Damage], int]:
    """The rows whose evidence is another week's, and how many rows this clone cannot date.

    Of two rows that count the same work, the later in the file is at fault.
    """
    rows = sorted(facts.weeks.winners(), key=lambda row: weeks.ids.get(row.id, 0))
    spans = {row.id: _commit_spans(row) for row in rows}
    commits = {commit for own in spans.values() for span in own for commit in span}
    times = commit_times(git, commits) if git else {}
    counted_by: dict[str, WeekRow] = {}
    damage, undated = list[Damage](), 0
    for row in rows:
        first = [counted_by.setdefault(work, row) for work in row.counted_states]
        if first and all(other is not row for other in first):
            fault = f"all the work that it counts was counted in {first[0].week}"
        else:
            undated += git is not None and any(end not in times for _, end in spans[row.id])
            fault = _fault_of_dates(row.week, facts.policy.zone, spans[row.id], times)
        if fault:
            message = f"row {row.short_id} of {row.week} has another week's evidence: {fault}"
            fix = f"If the row is not committed, delete it. Otherwise supersede {row.week}."
            damage.append(weeks.damage_of(row, "evidence", message, fix))
    return damage, undated


def _fault_of_dates(
    week: Week, zone: ZoneInfo, spans: list[tuple[str, str]], times: dict[str, tuple[int, int]]
) -> str | None:
    begins, ends = (week.start(zone) - _SLACK).timestamp(), (week.end(zone) + _SLACK).timestamp()
    for start, end in spans:
        if start in times and min(times[start]) > ends:
            return f"its work starts from commit {start[:8]}, which was made after the week"
        if end != start and end in times and max(times[end]) < begins:
            return f"its work ends at commit {end[:8]}, which was made before the week"
    return None


def _commit_spans(row: WeekRow) -> list[tuple[str, str]]:
    """The start and end commits between which the row's work was found."""
    novelties = filter(None, (evidence.novelty for evidence in row.evidence().values()))
    spans = {(novelty.start_commit or "", novelty.end_commit or "") for novelty in novelties}
    return sorted((start, end) for start, end in spans if end)


def _bad_signatures(
    facts: Facts, inspections: Mapping[Ledger[Any], Inspection]
) -> Iterator[Damage]:
    fix = "If the row is not committed, delete it. If the decision was yours, make it again."
    for row, cause in (entry for entry in facts.signatures.ignored if not entry.is_unchecked):
        message = f"row {row.short_id} is ignored: {cause}"
        yield inspections[_ledger_of(row)].damage_of(row, "signature", message, fix)


def _ledger_of(row: Row) -> Ledger[Any]:
    return LEVERAGE if isinstance(row, LeverageRow) else DECISIONS


def unaccepted_rows(facts: Facts) -> list[IgnoredRow]:
    """The ignored decisions that the operator has not yet accepted as damage."""

    def is_accepted(row: Row) -> bool:
        damage = Damage("signature", _ledger_of(row).file, 0, "", "", row.id)
        return damage.key in facts.decisions.accepted_damage

    return [entry for entry in facts.signatures.ignored if not is_accepted(entry.row)]


def _wrong_key(
    workspace: Workspace, signatures: Signatures, wanted: PublicKey | None, decisions: Inspection
) -> Iterator[Damage]:
    key, standing = signatures.key, key_standing(workspace, signatures)
    line = decisions.ids[signatures.enrolments[-1].id] if key else 1
    if key and standing.displaced:
        yield Damage("signature", decisions.name, line, *displacement(signatures, standing))
    if wanted and wanted != key:
        enrolled = f"{key.fingerprint} is" if key else "no key is known to be"
        message = f"{wanted.fingerprint} should be enrolled, and {enrolled}"
        fix = "`retro operator log` shows when each key was enrolled, and how."
        yield Damage("signature", decisions.name, line, message, fix)


def _keys_said_to_be_lost(signatures: Signatures) -> Iterator[str]:
    """Name each key that replaced a lost one. Anyone can enrol so; only `--key` shows who did."""
    for row in signatures.enrolments:
        if row.replaces_a_lost_key and signatures.follows_from(row.fingerprint):
            yield (
                f"{row.fingerprint} replaced a key that was said to be lost, on {row.when}: "
                f"{quoted(row.reason)}. Nothing shows that the operator did that. "
                "`retro verify --key FILE` checks whose key is enrolled"
            )


def _forks(facts: Facts, weeks: Inspection) -> Iterator[Damage]:
    for week in facts.weeks.forked():
        rows = facts.weeks.standing(week)
        message = f"{week} is forked: rows {' and '.join(row.short_id for row in rows)} both stand"
        fix = f"Compare them with `retro diff {week}`, then supersede the week once."
        yield Damage("fork", weeks.name, weeks.ids.get(rows[-1].id) or 1, message, fix)


def _broken_caps(facts: Facts, leverage: Inspection) -> Iterator[Damage]:
    board, limits = facts.board, facts.limits.leverage
    for status, have, cap, unit in (
        ("live", board.upkeep, limits.maintenance_cap_minutes, "minutes of upkeep"),
        ("trial", len(board.having("trial")), limits.max_trials, "trials"),
    ):
        if have > cap:
            names = ", ".join(item.name for item in board.items.values() if item.status == status)
            message = f"there are {have} {unit}, and the cap is {cap}"
            yield Damage("cap", leverage.name, leverage.lines, message, f"Retire one of: {names}.")


# A damaged ledger, written out.


def verify_lines(result: VerifyResult) -> Iterator[Line]:
    for problem in result.problems:
        yield from damage_lines(problem)
    problems = counted(len(result.problems), "problem")
    summary = f"{counted(result.rows, 'row')} in all ledgers: {problems}"
    if result.accepted:
        summary += f", and {result.accepted} that the operator accepted"
    if result.unchecked:
        summary += f". {counted(len(result.unchecked), 'check')} could not be made"
    yield line_of(summary, "bad" if result.problems else "good")
    if result.damage:
        advice = "What cannot be repaired, the operator can accept: retro verify --accept REASON"
        yield line_of(advice, "muted")


def damage_lines(damage: Damage) -> Iterator[Line]:
    yield [
        (f"{damage.file}:{damage.line}: ", "muted"),
        (f"{damage.kind}: ", "bad"),
        (damage.message, ""),
    ]
    yield labelled("  fix: ", damage.fix)
