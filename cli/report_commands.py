"""`retro report` and `retro stats`."""

from pathlib import Path

import click

from ..host.files import replace_file
from ..models.errors import RetroError
from ..models.week import Week
from ..reports.publishing import render, report_lines
from ..reports.stats import gather_stats, stats_lines
from .arguments import open_workspace, parse_week
from .output import json_option, notice, print_json, print_lines, print_text

_FORMATS = {".md": "md", ".markdown": "md", ".html": "html", ".htm": "html"}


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
def report(week: Week | None, format_: str | None, output: Path | None, as_json: bool) -> None:
    """Write up WEEK, or every week: the figures, then each Try beside its evidence."""
    workspace, facts = open_workspace()
    rows = [facts.weeks.require(week)] if week else facts.weeks.winners()
    stats = gather_stats(workspace.root, facts, rows)
    format_ = format_ or (output and _FORMATS.get(output.suffix.lower()))
    title = f"{workspace.root.name}: {week or 'retrospectives'}"
    if output:
        if not format_ or output.resolve().is_relative_to(workspace.folder):
            raise RetroError("write the report to a .md or .html file, outside .retro/.")
        replace_file(output, "".join(render(format_, stats, facts, title)).encode(errors="replace"))
        notice(f"wrote {output}")
    if as_json:
        print_json({"stats": stats.to_json(), "weeks": [row.data for row in rows]})
    elif format_ and not output:
        print_text("".join(render(format_, stats, facts, title)))
    elif not output:
        print_lines(report_lines(stats, facts))


@click.command()
@json_option
def stats(as_json: bool) -> None:
    """Counts against the floors, citations, escape hatches, verification and survival."""
    workspace, facts = open_workspace()
    gathered = gather_stats(workspace.root, facts, facts.weeks.winners())
    if as_json:
        print_json(gathered.to_json())
    else:
        print_lines(stats_lines(gathered))
