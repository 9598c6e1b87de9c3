"""What a draft starts as: a commented skeleton, or the week's recorded row."""

import re
from dataclasses import replace

from ..documents.tree import Node, Plain
from ..ledgers.facts import Facts
from ..ledgers.weeks import WeekRow
from ..models.item_fields import ITEM_FIELDS
from ..models.paths import TreePath
from ..models.policy import Requirements
from ..models.text import comparable, one_line
from ..models.week import Week

_GUIDE = """\
# yaml-language-server: $schema=../schemas/draft.json
# The retrospective of {week} ({days}). `retro check` lists all that is still missing,
# and `retro draft {week}` the week's facts and figures as they are now.
# Quote any text that holds ": " or " #", or that starts with a sign such as [ * & ! or `.
#
#   keep:                          # and problem:
#     - text: One observation
#   tryNext:
#     - text: What will be done differently
#       operation: Who acts on the mechanism, and when
#       mechanization:
#         kind: commit-gate        # quota | commit-gate | cli | owner-decision | one-off
#         reference: test/a.js     # a test, FILE::CASE, a command or a week: see `retro refs`.
#                                  # owner-decision and one-off take none
#         note: How the mechanism enforces the Try
#       mechanized:
#         status: new              # new | existing
#         what: What was built
"""
_ROWS_BACK = 8  # how many rows may have been recorded since a draft was started
_BLANK_MEDIUM: dict[str, Plain] = dict.fromkeys(("summaryJa", "keep", "problem", "tryNext"))
_OWN_NOTE = r"# (In \S+, at least \d+ characters|At least \d+( that are new\. .*)?|Grade each: .*)"


def blank_item(section: str) -> Node:
    item = Node()
    for field in ITEM_FIELDS[section].values():
        if not field.is_optional:
            item = item.set(field.path, None)
    return item


def starting_document(week: Week, facts: Facts) -> Node:
    row, requirements = facts.weeks.winner(week), facts.requirements(week)
    media: dict[str, Plain] = dict.fromkeys(requirements.labels, _BLANK_MEDIUM)
    if row:
        written = row.draft.as_written().media
        media |= {name: _BLANK_MEDIUM | medium.to_json() for name, medium in written.items()}
    root = with_prior_tries(Node.of({"week": str(week), "media": media}), facts.weeks.before(week))
    root = _with_comment(root, ("week",), *_GUIDE.format(week=week, days=week.days).split("\n"))
    for name in requirements.labels:
        for field, note in floor_notes(name, facts, week).items():
            root = _with_comment(root, ("media", name, field), f"# {note}")
        root = _with_comment(root, ("media", name), "", f"# {one_line(requirements.label(name))}")
    return _as_rewrite(root, row, requirements) if row else root


def following_policy(root: Node, week: Week | None, facts: Facts) -> Node:
    """A draft in which nothing is written yet, with the media and floors as they are now.

    Any other draft is returned as it is.
    """
    if week is None or not _is_untouched(root) or facts.weeks.winner(week):
        return root
    media = starting_document(week, facts).fields["media"]
    old_media = root.fields["media"]
    if (list(media.fields), media.comments()) == (list(old_media.fields), old_media.comments()):
        return root
    return root.put(("media",), old_media.holding(media.value))


def _is_untouched(root: Node) -> bool:
    """Whether the media hold only what the skeleton put there, comments included."""
    media = root.child("media")
    if media is None or not media.fields:
        return False
    for medium in media.fields.values():
        written = (node for key, node in medium.fields.items() if key != "priorTryReview")
        if any(node.value for node in written) or not medium.fields:
            return False
        if any(path[-1] != "try" for path in medium.content()):
            return False
        notes = [line for node in medium.fields.values() for line in node.comments()]
        is_own = bool(notes) and all(re.fullmatch(_OWN_NOTE, line) for line in notes)
        if not is_own or medium.beside or len(list(filter(None, medium.above))) > 1:
            return False
    return True


def with_prior_tries(root: Node, previous: WeekRow | None) -> Node:
    """The document with an ungraded entry for each of the previous week's Try items it lacks."""
    media = root.child("media")
    if previous is None or media is None:
        return root
    for name, medium in media.fields.items():
        path = ("media", name, "priorTryReview")
        grades = medium.child("priorTryReview") or Node()
        if not medium.fields or not isinstance(grades.value, list | None):
            continue
        listed = {comparable(grade.text_at(("try",))) for grade in grades.items}
        for text in previous.try_texts(name):
            if comparable(text) not in listed:
                grade = blank_item("priorTryReview").set(("try",), text)
                root = root.append(path, grade)
    return root


def following_previous_week(root: Node, week: Week, facts: Facts) -> Node:
    """A draft that was started before the previous week was recorded or rewritten, caught up.

    It loses only entries that hold nothing but the words of an outdated Try.
    """
    previous = facts.weeks.before(week)
    if previous is None or facts.weeks.winner(week):
        return root
    earlier = [row for row in facts.weeks.all_rows() if row.week < week][-_ROWS_BACK:]
    is_behind = False
    for name in (root.child("media") or Node()).fields:
        path = ("media", name, "priorTryReview")
        for index, grade in reversed(list(enumerate(root.items_at(path)))):
            text = grade.text_at(("try",))
            is_untouched = list(grade.content()) == [("try",)] and not grade.comments()
            is_outdated = is_untouched and text not in previous.try_texts(name)
            if is_outdated and any(text in row.try_texts(name) for row in earlier):
                root, is_behind = root.remove((*path, index)), True
    lists_none = not any("priorTryReview" in path for path in root.content())
    return with_prior_tries(root, previous) if is_behind or lists_none else root


def floor_notes(medium: str, facts: Facts, week: Week) -> dict[str, str]:
    """What each of a medium's fields must hold."""
    requirements = facts.requirements(week)

    def need(floor: str) -> int:
        return requirements.floor(floor, medium).min

    return {
        "summaryJa": f"In {facts.policy.language_name}, at least {need('summaryJa')} characters",
        "keep": f"At least {need('keep')}",
        "problem": f"At least {need('problem')}",
        "tryNext": f"At least {need('newTry')} that are new. Characters: "
        f"operation {need('operation')}, note {need('note')}, what {need('what')}",
        "priorTryReview": "Grade each: kept | partly | dropped",
    }


def _as_rewrite(root: Node, row: WeekRow, requirements: Requirements) -> Node:
    if review := row.body.review:
        root = root.put(("review",), Node.of(review.to_json()))
    for path, item in row.draft.items():
        comments = (f"# {one_line(remark.lstrip('#'))}" for remark in item.remarks)
        root = _with_comment(root, path.steps, *comments)
    need = requirements.floor("supersedeReason").min
    root = root.set(("supersede", "reason"), None).set(("basedOn",), row.id)
    note = f"# This week is recorded. Say why it is rewritten, in at least {need} characters."
    return _with_comment(root, ("supersede",), "", note)


def _with_comment(root: Node, path: TreePath, *lines: str) -> Node:
    node = root.get(path)
    return root.put(path, replace(node, above=lines)) if node else root
