"""What a draft starts as: a commented skeleton, or the week's recorded row."""

from dataclasses import replace

from ...models.document import Node, Plain
from ...models.draft import ITEM_FIELDS, LIST_FIELDS
from ...models.facts import Facts
from ...models.findings import Location
from ...models.policy import Standard
from ...models.rows import WeekRow
from ...models.text import comparable, one_line
from ...models.week import Week

_GUIDE = """\
# yaml-language-server: $schema=../schemas/draft.json
# The retrospective of {week} ({days}). `retro check` lists all that is still missing.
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


def blank_item(section: str) -> Node:
    item = Node()
    for name, path in ITEM_FIELDS[section].items():
        item = item if name in LIST_FIELDS else item.set(path, None)
    return item


def starting_document(week: Week, facts: Facts) -> Node:
    row, standard = facts.weeks.winner(week), facts.standard(week)
    sections: dict[str, Plain] = dict.fromkeys(("summaryJa", "keep", "problem", "tryNext"))
    media: dict[str, Plain] = dict.fromkeys(standard.labels, sections)
    if row:
        media |= {name: sections | medium.to_json() for name, medium in row.draft.media.items()}
    root = with_prior_tries(Node.of({"week": str(week), "media": media}), facts.weeks.before(week))
    root = _noted(root, ("week",), *_GUIDE.format(week=week, days=week.days).split("\n"))
    for name in standard.labels:
        root = _with_floors_noted(root, name, standard)
    return _as_rewrite(root, row, standard) if row else root


def with_prior_tries(root: Node, previous: WeekRow | None) -> Node:
    """The document with an ungraded entry for each of the previous week's Try items it lacks."""
    media = root.child("media")
    for name, medium in media.fields.items() if previous and media else ():
        path = ("media", name, "priorTryReview")
        grades = medium.child("priorTryReview") or Node()
        if not (medium.fields and previous) or not isinstance(grades.value, list | None):
            continue
        listed = {comparable(grade.text_at(("try",))) for grade in grades.items}
        for text in previous.tries_of(name):
            if comparable(text) not in listed:
                grade = blank_item("priorTryReview").set(("try",), text)
                root = root.insert(path, len(root.items_at(path)), grade)
    return root


def _with_floors_noted(root: Node, medium: str, standard: Standard) -> Node:
    def need(floor: str) -> int:
        return standard.floor(floor, medium).min

    notes = {
        "summaryJa": f"# In Japanese, at least {need('summaryJa')} characters",
        "keep": f"# At least {need('keep')}",
        "problem": f"# At least {need('problem')}",
        "tryNext": f"# At least {need('newTry')} that are new. Characters: "
        f"operation {need('operation')}, note {need('note')}, what {need('what')}",
        "priorTryReview": "# Grade each: kept | partly | dropped",
    }
    for field, note in notes.items():
        root = _noted(root, ("media", medium, field), note)
    return _noted(root, ("media", medium), "", f"# {one_line(standard.label(medium))}")


def _as_rewrite(root: Node, row: WeekRow, standard: Standard) -> Node:
    for path, _ in row.draft.items():
        if remarks := row.remarks(path):
            root = _noted(root, path, *(f"# {one_line(one.lstrip('#'))}" for one in remarks))
    need = standard.floor("supersedeReason").min
    root = root.set(("supersede", "reason"), None).set(("basedOn",), row.id)
    note = f"# This week is recorded. Say why it is rewritten, in at least {need} characters."
    return _noted(root, ("supersede",), "", note)


def _noted(root: Node, path: Location, *lines: str) -> Node:
    node = root.get(path)
    return root.put(path, replace(node, above=lines)) if node else root
