"""The brief's entries on the operator's approvals and notes: what was done, and what is open."""

from collections.abc import Iterator
from datetime import timedelta

from ..ledgers.decisions import Approved, Note, NoteWithdrawn
from ..ledgers.facts import Facts
from ..ledgers.secrets import TOKEN_SHAPES
from ..models.lines import labelled
from ..models.text import counted, one_line
from ..models.week import Week
from ..week.instructions import done_for_brief, instruction_in_words, open_instructions
from .brief_entries import fold_if_many, marked_entry
from .data_reading import News
from .outline import Entry
from .week_reading import WeekReading

_MOST_COMMITS = 10
_LONGEST_QUOTE = 120


def done_entries(facts: Facts, week: Week, news: News) -> list[Entry]:
    """What the agent says that it did. None has a tick, since only the commits were looked up."""
    entries: list[Entry] = []
    for instruction, done in done_for_brief(facts, week):
        commits = news.commits_behind.get(done.id)
        remark = "" if commits is None else f"{counted(len(commits), 'commit')} since"
        latest = [
            labelled(f"{commit.id[:7]} ", one_line(TOKEN_SHAPES.without_tokens(commit.subject)))
            for commit in (commits or [])[:_MOST_COMMITS]
        ]
        text = f"The agent closed {instruction_in_words(instruction, _LONGEST_QUOTE)}"
        entry = marked_entry("·", text, remark=remark, evidence=latest)
        said = labelled("agent: ", one_line(done.text))
        entries.append(entry._replace(key=("done", done.id), notes=[said]))
    return fold_if_many("·", "approvals and notes were closed by the agent", entries)


def note_entries(reading: WeekReading, week: Week, is_alone: bool) -> Iterator[Entry]:
    """The week's notes and, unless it is shown alone, those of other weeks that still stand."""
    facts = reading.validation.facts
    standing = {row.id for row in open_instructions(facts)}
    withdrawn = {row.about for row in facts.decisions.of(NoteWithdrawn)}
    for note in facts.decisions.of(Note):
        is_own, is_open = note.week == str(week), note.id in standing
        if note.id not in withdrawn and (is_own or (is_open and not is_alone)):
            about = note.item or reading.validation.requirements.label(note.medium)
            remark = ", ".join(filter(None, (about, "" if is_own else f"open since {note.week}")))
            text, subject = f"Note to the agent: {note.text}", note if is_open else None
            entry = marked_entry("·", text, remark=remark, subject=subject)
            yield entry._replace(key=("note", note.id))


def overdue_approvals(facts: Facts) -> list[Entry]:
    """Those that are a week old and not done. The hour does not count, as reviews keep to a day."""
    entries: list[Entry] = []
    for row in open_instructions(facts):
        if isinstance(row, Approved) and row.recorded_at:
            age = facts.local_now.date() - row.recorded_at.astimezone(facts.policy.zone).date()
            if age >= timedelta(weeks=1):
                text, remark = f"Approved, and not done: {row.item}", f"{age.days} days ago"
                entry = marked_entry("!", text, remark=remark, subject=row)
                entries.append(entry._replace(key=("not done", row.id)))
    return fold_if_many("!", "approvals are not done after a week", entries)
