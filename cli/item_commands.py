"""`retro item`: one change to a draft, without rewriting it."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import click

from ..models.draft import SECTIONS, text_key
from ..models.findings import tally
from ..models.item_fields import ITEM_FIELDS, ItemField, field_description
from ..models.lines import Span, spaced
from ..models.paths import TreePath, dotted
from ..models.week import Week
from ..week.check_report import counter_span, finding_lines
from ..week.item_edits import ItemEditor
from .arguments import TextCommand, as_agent, week_option
from .output import json_option, print_json, print_lines, whole_text

_expect_option = click.option(
    "--expect", metavar="TEXT", help="Refuse unless the item's text starts so."
)


def _field_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """An option for each field that some item has, beside its text."""
    by_name: dict[str, dict[str, ItemField]] = defaultdict(dict)
    for section, fields in ITEM_FIELDS.items():
        for name, field in fields.items():
            if name != text_key(section):
                by_name[name][section] = field
    for name, by_section in reversed(by_name.items()):
        field = next(iter(by_section.values()))
        word = "path" if name == "paths" else name.replace(".", "-")
        command = click.option(
            f"--{word}",
            name.replace(".", "_"),
            type=whole_text,
            metavar="|".join(field.choices) or "TEXT",
            multiple=field.is_list,
            help=_help(by_section),
        )(command)
    return command


def _help(by_section: dict[str, ItemField]) -> str:
    """What a field means in each section that has it."""
    meanings = {
        SECTIONS[section]: field_description(section, field)
        for section, field in by_section.items()
    }
    if len(set(meanings.values())) == 1 and len(meanings) == len(SECTIONS):
        return meanings.popitem()[1]
    return " ".join(f"Of a {title}: {meaning}" for title, meaning in meanings.items())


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
@_field_options
@week_option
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
@_expect_option
@week_option
@json_option
def set_field(
    path: str, value: tuple[str, ...], expect: str | None, week: Week | None, as_json: bool
) -> None:
    """Set a field. A list takes several values; none clears a field."""
    _edit(week, as_json, lambda editor: editor.set(path, value, expect))


@item.command()
@click.argument("path")
@_expect_option
@week_option
@json_option
def remove(path: str, expect: str | None, week: Week | None, as_json: bool) -> None:
    """Remove an item."""
    _edit(week, as_json, lambda editor: editor.remove(path, expect), is_removal=True)


@item.command()
@click.argument("path")
@click.argument("text", type=whole_text)
@click.option("--comment", type=whole_text, help="Put this removed comment back, with the reply.")
@_expect_option
@week_option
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
