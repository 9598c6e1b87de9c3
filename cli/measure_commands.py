"""`retro measure`."""

from importlib.resources import files

import click

from ..measures.measuring import MOST_ROWS, SHOWN_ROWS
from ..measures.report import account_lines, figure_lines, sample_lines
from ..models.lines import BLANK
from ..models.week import Week
from .arguments import as_agent, parse_week
from .output import json_option, notice, print_json, print_lines, print_text, say


@click.command()
@click.argument("name", required=False)
@click.option("--week", type=parse_week, metavar="WEEK", help="Default: the week due for review.")
@click.option(
    "--rows",
    "with_rows",
    is_flag=True,
    help="Also show what became of the rows.",
)
@click.option(
    "--limit",
    type=click.IntRange(1, MOST_ROWS),
    default=SHOWN_ROWS,
    show_default=True,
    metavar="N",
    help="The most rows to show for each measure.",
)
@json_option
def measure(
    name: str | None, week: Week | None, with_rows: bool, limit: int, as_json: bool
) -> None:
    """Show each measure's figure, or that of NAME, with its last eight weeks.

    A measure says how to count something in the project's files. They are defined in
    .retro/measures.yaml, and `retro measure example` prints one to start from.
    """
    if name == "example":
        print_text(files("retrogate.measures").joinpath("example.yaml").read_text("utf-8"))
        return
    with as_agent() as agent:
        week = agent.week(week)
        figures = agent.figures(week, name, limit if with_rows else 0)
    if as_json:
        print_json([named.to_json() for named in figures])
        return
    if not figures:
        notice("no measure is defined. `retro measure example` prints a .retro/measures.yaml")
        return
    say(f"{week}  {week.days}", "strong")
    for named in figures:
        print_lines([BLANK, *figure_lines(named.name, named.figure)])
        if named.sample and not named.sample.failure:
            print_lines([*sample_lines(named.sample), *account_lines(named.sample)])
