"""`retro refs` and `retro quota`."""

import click

from ..gates.week.choices import choices
from ..gates.week.facts import due_week, with_receipts
from ..gates.week.quotas import declare_quota
from ..models.references import KINDS, KINDS_WITH_REFERENCE, Kind
from ..models.week import Week
from .arguments import open_workspace, parse_week
from .output import json_option, notice, print_json, print_lines, say, whole_text


@click.command()
@click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="Only this kind.")
@click.option("--week", type=parse_week, metavar="WEEK", help="Default: the week due for review.")
@click.argument("query", default="")
@json_option
def refs(kind: Kind | None, week: Week | None, query: str, as_json: bool) -> None:
    """List the quotas, test files and commands that exist. QUERY is matched fuzzily.

    What was built in the week comes first, and is marked with a +.
    """
    workspace, facts = open_workspace()
    week = week or due_week(workspace)
    facts = with_receipts(workspace, facts, week, (), survey=True)
    for doubt in facts.catalog.commands.doubts if kind in (None, "cli") else ():
        notice(f"{doubt.source} may define more commands: {doubt.cause}")
    found = [(choice, choice.preview(workspace)) for choice in choices(facts, kind, query)]
    if as_json:
        print_json([choice.to_json(workspace) for choice, _ in found])
        return
    width = min(max((len(choice.reference) for choice, _ in found), default=0), 48)
    for choice, preview in found:
        gist = " ".join(preview.partition("\n")[0].split())[:60]
        print_lines(
            [
                [
                    ("+ " if choice.is_built else "  ", "good"),
                    (f"{choice.kind:<12}", "muted"),
                    (f"{choice.reference:<{width}}  ", ""),
                    (gist, "muted"),
                ]
            ]
        )
    if any(choice.is_built for choice, _ in found):
        notice(f"+ marks what was built in {week}")
    if not found:
        takes_none = kind and kind not in KINDS_WITH_REFERENCE
        notice(f"{kind} takes no reference" if takes_none else "no reference matches")


@click.group()
def quota() -> None:
    """Stock quotas: a number promised for a week, which a `quota` Try can then cite."""


@quota.command()
@click.argument("week", type=parse_week)
@click.option("--name", type=whole_text, required=True, metavar="TEXT", help="What is counted.")
@click.option("--target", type=int, required=True, metavar="N", help="How many; at least 1.")
@click.option("--medium", metavar="M", help="The medium that it is for.")
@json_option
def declare(week: Week, name: str, target: int, medium: str | None, as_json: bool) -> None:
    """Declare a quota for WEEK. Declaring a name again replaces its target."""
    workspace, _ = open_workspace()
    row = declare_quota(workspace, week, name, target, medium, "cli")
    if as_json:
        print_json(row.data)
    else:
        say(f"Declared for {week}: {row.summary}")


@quota.command("list")
@json_option
def list_quotas(as_json: bool) -> None:
    """List the quotas in force, oldest week first."""
    _, facts = open_workspace()
    rows = [row for quotas in facts.catalog.quotas.values() for row in quotas]
    if as_json:
        print_json([row.data for row in rows])
    elif rows:
        print_lines([(f"{row.week}  ", "strong"), (row.summary, "")] for row in rows)
    else:
        say("No quota is declared yet.")
