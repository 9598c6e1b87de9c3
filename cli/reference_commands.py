"""`retro refs` and `retro quota`."""

import click

from ..gates.week.reference_search import ReferenceMatch
from ..ledgers.rows import in_force
from ..mechanisms.kinds import KINDS_WITH_REFERENCE
from ..models.draft import KINDS, Kind
from ..models.week import Week
from ..reports.evidence_report import match_mark
from ..reports.lines import Line, spaced
from ..reports.measure_report import quota_line
from .arguments import as_agent, open_workspace, parse_week
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, say, whole_text


@click.command()
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="Only this kind.")
@click.option("--week", type=parse_week, metavar="WEEK", help="Default: the week due for review.")
@click.argument("query", default="")
@json_option
def refs(kind: Kind | None, week: Week | None, query: str, as_json: bool) -> None:
    """List the test cases, jobs, hooks, rules, commands, programs and quotas that exist.

    What was built in the week and backs no Try yet comes first, and is marked with a +. QUERY is
    matched fuzzily.
    """
    with as_agent() as agent:
        week = agent.week(week)
        found = agent.references(week, kind, query)
    if as_json:
        print_json([match.to_json() for match in found])
        return
    print_lines(map(_match_line, found))
    if any(match.is_built for match in found):
        notice(f"+ marks what was built in {week} and is free; = what a Try already has")
    if not found:
        takes_none = kind and kind not in KINDS_WITH_REFERENCE
        notice(f"{kind} takes no reference" if takes_none else "no reference matches")


def _match_line(match: ReferenceMatch) -> Line:
    mechanism = match.mechanism
    # A case's title says what it is. A command's name may not.
    is_titled = match.reference.startswith(mechanism.source)
    gist = "" if is_titled else " ".join(mechanism.text.partition("\n")[0].split())[:60]
    note = gist if mechanism.is_parsed else "not parsed"
    return [
        match_mark(match),
        (f"{match.kind:<12}", "muted"),
        (match.reference, ""),
        *spaced((note, "muted")),
    ]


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
def declare(
    week: Week, name: str, target: int, medium: str | None, measure: str | None, as_json: bool
) -> None:
    """Declare a quota for WEEK. Declaring a name again replaces its target and its measure."""
    with as_agent() as agent:
        row = agent.declare_quota(week, name, target, medium, measure)
    if as_json:
        print_json(row.data)
    else:
        say(f"Declared for {week}: {row.terms}")


@quota.command("check")
@click.argument("week", type=parse_week, required=False)
@click.option("--strict", is_flag=True, help="Also fail if a quota's data cannot be read.")
@json_option
def check_quotas(week: Week | None, strict: bool, as_json: bool) -> int:
    """Count the quotas of WEEK, and fail while a measured one is short.

    WEEK defaults to the week that is running.
    """
    with as_agent() as agent:
        week, quotas = agent.check_quotas(week)
    if as_json:
        print_json([quota._asdict() for quota in quotas])
    elif quotas:
        say(f"{week}  {week.days}", "strong")
        print_lines(map(quota_line, quotas))
    else:
        say(f"No quota is declared for {week}.")
    failing = ("short", "unknown") if strict else ("short",)
    return REFUSED if any(progress.state in failing for progress in quotas) else DONE


@quota.command("list")
@json_option
def list_quotas(as_json: bool) -> None:
    """List the quotas in force, oldest week first."""
    _, facts = open_workspace()
    rows = [row for quotas in in_force(facts.quota_rows).values() for row in quotas]
    if as_json:
        print_json([row.data for row in rows])
    elif rows:
        print_lines([(f"{row.week}  ", "strong"), (row.terms, "")] for row in rows)
    else:
        say("No quota is declared yet.")
