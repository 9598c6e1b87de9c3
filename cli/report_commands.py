"""`retro report` and `retro stats`."""

from pathlib import Path

import click

from ..host.files import replace_file
from ..models.errors import RetroError
from ..models.week import Week
from ..reports.publishing import Publication
from ..reports.stats import gather_stats, stats_lines
from .arguments import open_for_showing, parse_week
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
    """Write up WEEK, with what needs attention first.

    Markdown and HTML also show the code behind each Try. With no WEEK, write up the statistics
    and then every week.
    """
    workspace, facts = open_for_showing()
    format_ = format_ or (output and _FORMATS.get(output.suffix.lower()))
    if output and (not format_ or output.resolve().is_relative_to(workspace.folder)):
        raise RetroError("write the report to a .md or .html file, outside .retro/.")
    publication = Publication(workspace.root, facts, week)
    if output and format_:
        replace_file(output, publication.render(format_).encode(errors="replace"))
        notice(f"wrote {output}")
    if as_json:
        rows = [row.data for row in publication.rows]
        print_json({"stats": publication.stats.to_json(), "weeks": rows})
    elif format_ and not output:
        print_text(publication.render(format_))
    elif not output:
        print_lines(publication.lines())


@click.command()
@json_option
def stats(as_json: bool) -> None:
    """Counts against the floors, citations, escape hatches, verification and survival."""
    workspace, facts = open_for_showing()
    gathered = gather_stats(workspace.root, facts, facts.weeks.winners())
    if as_json:
        print_json(gathered.to_json())
    else:
        print_lines(stats_lines(gathered))
