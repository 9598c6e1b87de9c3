"""`retro show`, `log`, `diff`, `report`, `stats` and `import`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..ledgers.workspace import Workspace
from ..models.errors import RetroError
from ..models.json_values import Json
from ..models.lines import Line, labelled, line_of
from ..models.text import counted, one_line
from ..models.week import Week
from .arguments import as_agent, open_for_showing, open_workspace, parse_week
from .output import emit, json_option, notice, print_json, print_lines, print_text, wants_json

if TYPE_CHECKING:
    from ..ledgers.facts import Facts
    from ..ledgers.weeks import WeekRow
    from ..reports.history import UnrecordedWeeks
    from ..week.import_weeks import PlannedImport

_FORMATS = {".md": "md", ".markdown": "md", ".html": "html", ".htm": "html"}


@click.command()
@click.argument("week", type=parse_week, required=False)
@json_option
def show(week: Week | None) -> None:
    """Print the winning row of WEEK. It defaults to the latest recorded week."""
    from ..measures.measuring import measure_named
    from ..reports.week_report import week_lines

    with as_agent() as agent:
        row, facts = agent.recorded_row(week), agent.facts_for_showing()
    if wants_json():
        print_json(row.data)
    else:
        print_lines(week_lines(agent.workspace, row, facts, measure_named(agent.workspace, facts)))


@click.command()
@click.argument("week", type=parse_week, required=False)
@json_option
def log(week: Week | None) -> None:
    """List the rows of WEEK, or of every week, oldest first. A week's last row wins."""
    from ..reports.history import UnrecordedWeeks, ledger_timeline

    _, facts = open_workspace()
    rows = facts.weeks.rows(week) if week else facts.weeks.all_rows()
    entries = ledger_timeline(facts)
    if week:
        entries = [week if rows else UnrecordedWeeks(week, week)]
    lines = (line for entry in entries for line in _log_lines(entry, facts))
    emit([row.data for row in rows], lines if entries else "No week is recorded yet.")


def _log_lines(entry: Week | UnrecordedWeeks, facts: Facts) -> Iterator[Line]:
    from ..reports.history import UnrecordedWeeks, totals
    from ..reports.week_report import provenance, row_status

    if isinstance(entry, UnrecordedWeeks):
        yield [(str(entry), "strong"), ("  not recorded", "warn")]
        return
    for row in facts.weeks.rows(entry):
        counts = " ".join(f"{title} {count}" for title, count in totals(row).items())
        yield [(str(entry), "strong"), (f"  {counts}  ", ""), *row_status(row, facts)]
        yield [(f"          {row.short_id} · {provenance(row)}", "muted")]
        if row.reason:
            yield [("          reason: ", "muted"), (row.reason, "")]


@click.command()
@click.argument("week", type=parse_week)
@json_option
def diff(week: Week) -> None:
    """Show what each rewrite of WEEK changed, item by item, oldest first."""
    from ..reports.history import rewrite_lines

    _, facts = open_workspace()
    facts.weeks.require(week)
    rewrites = facts.weeks.rewrites(week)
    lines = (line for old, new in rewrites for line in rewrite_lines(old, new, facts.policy))
    changes = [_rewrite_json(old, new) for old, new in rewrites]
    emit(changes, lines if rewrites else f"{week} has one row and was never rewritten.")


def _rewrite_json(old: WeekRow, new: WeekRow) -> dict[str, object]:
    from ..reports.history import differences

    changes = [change._asdict() for change in differences(old.draft, new.draft)]
    rows = {"from": old.id, "to": new.id}
    return {"week": str(new.week), **rows, "reason": new.reason, "changes": changes}


@click.command()
@click.argument("week", type=parse_week, required=False)
@click.option(
    "--format",
    "format_",
    type=click.Choice(["md", "html"]),
    help="Default: by FILE's ending, else for the terminal.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write it there.",
)
@json_option
def report(week: Week | None, format_: str | None, output: Path | None) -> None:
    """Write up WEEK: the brief first, and then its lists.

    Markdown and HTML add charts of the measures, and the code behind each Try. With no WEEK,
    write up every week, the latest first, and then the statistics.
    """
    from ..host.files import replace_file
    from ..reports.publishing import Publication
    from ..week.prove import proofs_as_json

    workspace, facts = open_for_showing()
    format_ = format_ or (output and _FORMATS.get(output.suffix.lower()))
    if output and (not format_ or output.resolve().is_relative_to(workspace.folder)):
        raise RetroError("write the report to a .md or .html file, outside .retro/.")
    publication = Publication(workspace, facts, week)
    if output and format_:
        replace_file(output, publication.render(format_).encode(errors="replace"))
        notice(f"wrote {output}")
    if wants_json():
        rows = [row.data for row in publication.rows]
        proofs = proofs_as_json(publication.rows, facts)
        print_json({"stats": publication.stats.to_json(), "weeks": rows, **proofs})
    elif format_ and not output:
        print_text(publication.render(format_))
    elif not output:
        print_lines(publication.lines())


@click.command()
@json_option
def stats() -> None:
    """The measures, the Problems that return, and counts of items and mechanisms over all weeks."""
    from ..measures.measuring import measure_named, named_figures
    from ..reports.stats import business_lines, gather_stats, stats_lines

    workspace, facts = open_for_showing()
    gathered = gather_stats(workspace.root, facts, facts.weeks.winners())
    measured, week = measure_named(workspace, facts), facts.policy.week_at(facts.now) - 1
    figures = [named.to_json() for named in named_figures(measured, week)]
    lines = (*business_lines(measured, week), *stats_lines(gathered, is_short=True))
    emit({"measures": figures} | gathered.to_json(), lines)


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show what is understood, and write nothing.")
@json_option
def import_(file: Path, dry_run: bool) -> None:
    """Bring in weeks from before this tool, from JSON Lines, JSON or YAML. It is safe to repeat."""
    from ..ledgers.writer import Writer
    from ..week.import_weeks import import_weeks, read_old_weeks

    writer = Writer(Workspace.here(), "import")
    old_weeks = read_old_weeks(file)

    def show(plan: list[PlannedImport]) -> None:
        if not wants_json():
            print_lines(line for planned in plan for line in _import_lines(planned))

    plan = import_weeks(writer, old_weeks, show, dry_run)
    already_there = len(old_weeks) - len(plan)
    imported = [] if dry_run else [str(planned.row.week) for planned in plan]
    emit(
        {
            "imported": imported,
            "alreadyThere": already_there,
            "rows": list(map(_import_json, plan)),
        },
        f"{'Would import' if dry_run else 'Imported'} {counted(len(plan), 'row')} "
        f"as unverified; {already_there} were already there.",
    )


def _import_json(planned: PlannedImport) -> Json:
    return {
        "place": planned.place,
        "week": str(planned.row.week),
        "media": {name: medium.to_json() for name, medium in planned.content.media.items()},
        "unplaced": planned.content.unplaced,
        "replaced": planned.replaced_media,
        "outdated": planned.outdated_media,
    }


def _import_lines(planned: PlannedImport) -> Iterator[Line]:
    from ..models.draft import SECTIONS

    yield [(str(planned.row.week), "strong"), (f"  from {planned.place}", "muted")]
    for name, medium in planned.content.media.items():
        yield line_of(f"  {one_line(name)}", "accent")
        if medium.summary_ja:
            yield labelled("    Summary: ", one_line(medium.summary_ja))
        for section, items in medium.sections.items():
            for item in items:
                yield labelled(f"    {SECTIONS[section]}: ", one_line(item.text))
    remarks = {
        "no place, so only in the row's original": planned.content.unplaced,
        "replaces an older row's": planned.replaced_media,
        "a newer row stands for": planned.outdated_media,
    }
    for label, names in remarks.items():
        if names:
            yield labelled(f"  {label}: ", one_line(", ".join(names)), "warn")
