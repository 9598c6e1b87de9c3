"""`retro item`: one change to a draft, without rewriting it."""

from collections.abc import Callable

import click

from ..models.findings import tally
from ..models.lines import Span, spaced
from ..models.paths import TreePath, dotted
from ..models.week import Week
from ..week.check_report import counter_span, finding_lines
from ..week.item_edits import ItemEditor
from .arguments import TextCommand, as_agent, parse_week
from .output import json_option, print_json, print_lines, whole_text

_week = click.option(
    "--week", type=parse_week, metavar="WEEK", help="Default: the week due for review."
)
_expect = click.option("--expect", metavar="TEXT", help="Refuse unless the item's text starts so.")


@click.group()
def item() -> None:
    """Change one item of a draft. This is safe beside an open UI, and keeps the file's comments.

    A PATH is spelt as in a finding: bluesky.summaryJa, bluesky.keep[0] or
    bluesky.tryNext[2].operation. A draft is started if there is none. A TEXT or VALUE of - is read
    from standard input.
    """


item.command_class = TextCommand


@item.command()
@click.argument("medium")
@click.argument("section")
@click.argument("text", type=whole_text)
@click.option("--operation", type=whole_text, help="Of a Try: who acts on the mechanism, and when.")
@click.option("--kind", help="Of a Try: quota, commit-gate, cli, owner-decision or one-off.")
@click.option("--reference", type=whole_text, help="Of a Try: one that `retro refs` lists.")
@click.option(
    "--note", type=whole_text, help="Of a Try: how the mechanism enforces it. Of a grade: a remark."
)
@click.option("--status", help="Of a Try: new or existing.")
@click.option("--what", type=whole_text, help="Of a Try: what was built.")
@click.option(
    "--path",
    "paths",
    type=whole_text,
    multiple=True,
    help="Of a Try: another file in which it was built.",
)
@click.option(
    "--replaces", type=whole_text, multiple=True, help="Of a Try: a reference that it absorbed."
)
@click.option("--verdict", help="Of a grade: kept, partly or dropped.")
@click.option("--measure", metavar="NAME", help="The measure whose figure the item states.")
@click.option("--expect-measure", metavar="NAME", help="Of a Try: the measure that will judge it.")
@click.option("--expect-min", metavar="N", help="Of a Try: the least that it expects each week.")
@click.option("--expect-max", metavar="N", help="Of a Try: the most that it expects each week.")
@_week
@json_option
def add(
    medium: str,
    section: str,
    text: str,
    week: Week | None,
    as_json: bool,
    **fields: str | tuple[str, ...] | None,
) -> None:
    """Append an item to SECTION: keep, problem, try or priorTryReview."""
    given = {name.replace("_", "."): value for name, value in fields.items() if value}
    _edit(week, as_json, lambda editor: editor.add(medium, section, text, given))


@item.command("set")
@click.argument("path")
@click.argument("value", type=whole_text, nargs=-1)
@_expect
@_week
@json_option
def set_field(
    path: str, value: tuple[str, ...], expect: str | None, week: Week | None, as_json: bool
) -> None:
    """Set a field. paths and replaces take several values; none clears a field."""
    _edit(week, as_json, lambda editor: editor.set(path, value, expect))


@item.command()
@click.argument("path")
@_expect
@_week
@json_option
def remove(path: str, expect: str | None, week: Week | None, as_json: bool) -> None:
    """Remove an item."""
    _edit(week, as_json, lambda editor: editor.remove(path, expect), is_removal=True)


@item.command()
@click.argument("path")
@click.argument("text", type=whole_text)
@click.option("--comment", type=whole_text, help="Put this removed comment back, with the reply.")
@_expect
@_week
@json_option
def reply(
    path: str, text: str, comment: str | None, expect: str | None, week: Week | None, as_json: bool
) -> None:
    """Answer the operator's comment on an item."""
    _edit(week, as_json, lambda editor: editor.reply(path, text, comment, expect))


def _edit(
    week: Week | None,
    as_json: bool,
    change: Callable[[ItemEditor], TreePath],
    is_removal: bool = False,
) -> None:
    with as_agent() as agent:
        edit = agent.edit(week, change, is_removal)
    if as_json:
        print_json(edit.to_json())
        return
    report, medium = edit.report, edit.place.medium if edit.place else ""
    for finding in edit.findings:
        print_lines(finding_lines(finding, finding.place))
    counters = spaced(*map(counter_span, report.counters.get(medium, {}).values()))
    totals: Span = (f"  (the week: {tally(report.findings)})", "muted")
    print_lines([[(f"{report.week} {dotted(edit.path)}", "strong"), *counters, totals]])
