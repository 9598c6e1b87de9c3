"""`retro measure` and `retro quota`."""

import click

from ..models.choices import MOST_ROWS, SHOWN_ROWS
from ..models.lines import BLANK, Line, line_of
from ..models.week import Week
from .arguments import as_agent, open_for_showing, open_workspace, parse_week, week_option
from .output import (
    DONE,
    FAILED,
    REFUSED,
    emit,
    json_option,
    notice,
    print_text,
    wants_json,
    whole_text,
)


@click.command()
@click.argument("name", required=False)
@week_option
@click.option("--rows", "with_rows", is_flag=True, help="Also show what became of the rows.")
@click.option(
    "--limit",
    type=click.IntRange(1, MOST_ROWS),
    default=SHOWN_ROWS,
    show_default=True,
    metavar="N",
    help="The most rows to show for each measure.",
)
@json_option
def measure(name: str | None, week: Week | None, with_rows: bool, limit: int) -> None:
    """Show each measure's figure, or that of NAME, with its last eight weeks.

    A measure says how to count something in the project's files. They are defined in
    .retro/measures.yaml, and `retro measure example` prints one to start from.
    """
    from importlib.resources import files

    from ..measures.measuring import list_figures
    from ..measures.report import account_lines, figure_lines, sample_lines
    from ..week.due_draft import due_week

    if name == "example":
        print_text(files("retrogate.measures").joinpath("example.yaml").read_text("utf-8"))
        return
    workspace, facts = open_for_showing()
    week = week or due_week(workspace, facts)
    figures = list_figures(workspace, facts, week, name, limit if with_rows else 0)
    lines = [line_of(f"{week}  {week.days}", "strong")] if figures else []
    for named in figures:
        lines += (BLANK, *figure_lines(named.name, named.figure))
        if named.sample and not named.sample.failure:
            lines += (*sample_lines(named.sample), *account_lines(named.sample))
    emit(figures, lines)
    if not (figures or wants_json()):
        notice("no measure is defined. `retro measure example` prints a .retro/measures.yaml")


@click.group()
def quota() -> None:
    """Quotas: a number promised for a week, which a `quota` Try can then cite."""


@quota.command()
@click.argument("week", type=parse_week)
@click.option("--name", type=whole_text, required=True, metavar="TEXT", help="What is counted.")
@click.option("--target", type=int, required=True, metavar="N", help="How many; at least 1.")
@click.option("--medium", metavar="M", help="The medium that it is for.")
@click.option("--measure", metavar="NAME", help="The measure that counts it, so it can be checked.")
@json_option
def declare(week: Week, name: str, target: int, medium: str | None, measure: str | None) -> None:
    """Declare a quota for WEEK. Declaring a name again replaces its target and its measure."""
    from ..measures.measuring import declare_quota

    with as_agent() as agent:
        row = declare_quota(agent, week, name, target, medium, measure or "")
    emit(row.data, f"Declared for {week}: {row.terms}")


@quota.command("check")
@click.argument("week", type=parse_week, required=False)
@json_option
def check_quotas(week: Week | None) -> int:
    """Count the quotas of WEEK, and fail while a measured one is short.

    WEEK defaults to the week that is running. The status is 1 if a quota is short, and 2 if one's
    figure, or a line of the quotas' ledger, cannot be read.
    """
    from ..ledgers.ledger import QUOTAS
    from ..measures.report import quota_line

    with as_agent() as agent:
        week, quotas = agent.check_quotas(week)
    lines = [line_of(f"{week}  {week.days}", "strong"), *map(quota_line, quotas)]
    emit(quotas, lines if quotas else f"No quota is declared for {week}.")
    states = {progress.state for progress in quotas}
    if "unknown" in states or QUOTAS.read(agent.workspace).notices:
        return FAILED
    return REFUSED if "short" in states else DONE


@quota.command("list")
@json_option
def list_quotas() -> None:
    """List the quotas in force, oldest week first."""
    from ..ledgers.rows import quotas_in_force

    _, facts = open_workspace()
    rows = [row for quotas in quotas_in_force(facts.quota_rows).values() for row in quotas]
    lines: list[Line] = [[(f"{row.week}  ", "strong"), (row.terms, "")] for row in rows]
    emit([row.data for row in rows], lines or "No quota is declared yet.")
