"""`retro import`."""

from collections.abc import Iterator
from pathlib import Path

import click

from ..gates.week.import_weeks import PlannedImport, import_weeks
from ..gates.week.old_weeks import OldWeek
from ..gates.writer import Writer
from ..ledgers.import_file import read_old_weeks
from ..ledgers.workspace import Workspace
from ..models.draft import SECTIONS
from ..models.json_values import Json
from ..models.text import counted, one_line
from ..reports.lines import Line, labelled, line_of
from .output import json_option, print_json, print_lines, say


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Show what is understood, and write nothing.")
@json_option
def import_(file: Path, dry_run: bool, as_json: bool) -> None:
    """Bring in weeks from before this tool, from JSON Lines, JSON or YAML. It is safe to repeat."""
    writer = Writer(Workspace.here(), "import")
    old_weeks = [OldWeek(*row) for row in read_old_weeks(file)]

    def show(plan: list[PlannedImport]) -> None:
        if not as_json:
            print_lines(line for planned in plan for line in _lines(planned))

    plan = import_weeks(writer, old_weeks, show, dry_run)
    already_there = len(old_weeks) - len(plan)
    if as_json:
        imported = [] if dry_run else [str(planned.row.week) for planned in plan]
        rows = list(map(_as_json, plan))
        print_json({"imported": imported, "alreadyThere": already_there, "rows": rows})
    else:
        say(
            f"{'Would import' if dry_run else 'Imported'} {counted(len(plan), 'row')} "
            f"as unverified; {already_there} were already there."
        )


def _as_json(planned: PlannedImport) -> Json:
    return {
        "place": planned.place,
        "week": str(planned.row.week),
        "media": {name: medium.to_json() for name, medium in planned.content.media.items()},
        "unplaced": planned.content.unplaced,
        "replaced": planned.replaced_media,
        "outdated": planned.outdated_media,
    }


def _lines(planned: PlannedImport) -> Iterator[Line]:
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
