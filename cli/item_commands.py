"""`retro item`: one change to a draft, without rewriting it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import click

from ..models.findings import tally
from ..models.lines import Span, spaced
from ..models.paths import TreePath, dotted
from ..models.week import Week
from .arguments import TextCommand, as_agent, week_option
from .output import emit, json_option, wants_json, whole_text

if TYPE_CHECKING:
    from ..models.item_fields import ItemField
    from ..week.item_edits import ItemEditor

_expect_option = click.option(
    "--expect", metavar="TEXT", help="Refuse unless the item's text starts so."
)


class _AddCommand(TextCommand):
    """It has an option for each field of an item. Those need the models, so they are made late."""

    def get_params(self, ctx: click.Context) -> list[click.Parameter]:
        return [*_field_options(), *super().get_params(ctx)]


@cache
def _field_options() -> list[click.Option]:
    from ..models.draft import text_key
    from ..models.item_fields import ITEM_FIELDS

    by_name: dict[str, dict[str, ItemField]] = defaultdict(dict)
    for section, fields in ITEM_FIELDS.items():
        for name, field in fields.items():
            if name != text_key(section):
                by_name[name][section] = field
    options: list[click.Option] = []
    for name, by_section in by_name.items():
        field = next(iter(by_section.values()))
        word = "path" if name == "paths" else name.replace(".", "-")
        option = click.Option(
            [f"--{word}", name.replace(".", "_")],
            type=whole_text,
            metavar="|".join(field.choices) or "TEXT",
            multiple=field.is_list,
            help=_field_help(by_section),
        )
        options.append(option)
    return options


def _field_help(by_section: dict[str, ItemField]) -> str:
    """What a field means in each section that has it."""
    from ..models.draft import SECTIONS
    from ..models.item_fields import field_description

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


@item.command(cls=_AddCommand)
@click.argument("medium")
@click.argument("section")
@click.argument("text", type=whole_text, required=False)
@week_option
@json_option
def add(
    medium: str,
    section: str,
    text: str | None,
    week: Week | None,
    **fields: str | tuple[str, ...] | None,
) -> None:
    """Append an item to SECTION: keep, problem, try or priorTryReview.

    Only the grade of an --incident needs no TEXT.
    """
    if text is None and not fields["incident"]:
        raise click.UsageError("Missing argument 'TEXT'.")
    given = {name.replace("_", "."): value for name, value in fields.items() if value}
    _edit(week, lambda editor: editor.add(medium, section, text or "", given))


@item.command("set")
@click.argument("path")
@click.argument("value", type=whole_text, nargs=-1)
@_expect_option
@week_option
@json_option
def set_field(path: str, value: tuple[str, ...], expect: str | None, week: Week | None) -> None:
    """Set a field, or one entry of a list, as in bluesky.tryNext[2].solves[0].

    A whole list takes several values, and no value clears a field. When a Problem is reworded,
    each `solves` that names it follows.
    """
    _edit(week, lambda editor: editor.set(path, value, expect))


@item.command()
@click.argument("path")
@_expect_option
@week_option
@json_option
def remove(path: str, expect: str | None, week: Week | None) -> None:
    """Remove an item, or one entry of a list."""
    _edit(week, lambda editor: editor.remove(path, expect), is_removal=True)


@item.command()
@click.argument("path")
@click.argument("text", type=whole_text)
@click.option("--comment", type=whole_text, help="Put this removed comment back, with the reply.")
@_expect_option
@week_option
@json_option
def reply(path: str, text: str, comment: str | None, expect: str | None, week: Week | None) -> None:
    """Answer the operator's comment on an item."""
    _edit(week, lambda editor: editor.reply(path, text, comment, expect))


def _edit(
    week: Week | None,
    change: Callable[[ItemEditor], TreePath],
    is_removal: bool = False,
) -> None:
    from ..week.check_report import counter_span, finding_lines

    with as_agent() as agent:
        edit = agent.edit(week, change, is_removal, is_quick=not wants_json())
    report, medium = edit.report, edit.place.medium if edit.place else ""
    lines = [line for finding in edit.findings for line in finding_lines(finding, finding.place)]
    counters = [one for one in report.counters.get(medium, {}).values() if not one.checking]
    scope = "the week, mechanisms aside" if edit.leaves_out_mechanisms else "the week"
    totals: Span = (f"  ({scope}: {tally(report.findings)})", "muted")
    place: Span = (f"{report.week} {dotted(edit.path)}", "strong")
    emit(edit, [*lines, [place, *spaced(*map(counter_span, counters)), totals]])
