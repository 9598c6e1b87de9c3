"""`retro protocol` and `retro runs`."""

from importlib.resources import files

import click

from ..gates.protocol.compare import find_run, run_differences
from ..gates.protocol.result_rules import files_of, result_violations, unchecked_results
from ..gates.protocol.run_history import RunHistory
from ..ledgers.policy_file import load_policy
from ..ledgers.protocol_file import load_protocol
from ..ledgers.workspace import Workspace
from ..models.text import counted
from ..models.week import Week
from ..reports.runs_report import exception_lines, gap_lines, run_details, run_line, violation_lines
from .arguments import parse_week
from .output import DONE, REFUSED, json_option, notice, print_json, print_lines, print_text, say


@click.group()
def protocol() -> None:
    """Constraints on commands and result files, kept in .retro/protocol.yaml."""


@protocol.command()
@json_option
def check(as_json: bool) -> int:
    """Check every result file that a rule names."""
    workspace = Workspace.here()
    loaded = load_protocol(workspace)
    checked = sorted({file for rule in loaded.rules for file in files_of(rule, workspace.root)})
    violations = list(result_violations(loaded, workspace.root))
    unchecked = list(unchecked_results(loaded, workspace.root))
    for line in unchecked:
        notice(line)
    if as_json:
        print_json(
            {
                "ok": not violations,
                "unchecked": unchecked,
                "files": checked,
                "violations": [one.to_json() for one in violations],
            }
        )
    else:
        print_lines(line for violation in violations for line in violation_lines(violation))
        say(f"{counted(len(violations), 'violation')} in {counted(len(checked), 'result file')}")
    return REFUSED if violations else DONE


@protocol.command()
@json_option
def audit(as_json: bool) -> None:
    """List the protocol's gaps: what is unenforced, overridden, changed or never used."""
    workspace, history = _open_runs()
    gaps = history.gaps(load_protocol(workspace))
    if as_json:
        print_json([gap.to_json() for gap in gaps])
    else:
        print_lines(gap_lines(gaps))


@protocol.command()
def example() -> None:
    """Print a working protocol to start from."""
    print_text(files("retrogate.gates.protocol").joinpath("example.yaml").read_text("utf-8"))


@click.group(invoke_without_command=True)
@click.option(
    "--week", type=parse_week, metavar="WEEK", help="Only the runs that began in this week."
)
@json_option
@click.pass_context
def runs(ctx: click.Context, week: Week | None, as_json: bool) -> None:
    """List the recorded runs, oldest first."""
    if ctx.invoked_subcommand:
        return
    workspace, history = _open_runs()
    recorded = history.in_week(week, load_policy(workspace)) if week else history.all()
    if as_json:
        print_json([run.to_json() for run in recorded])
    elif recorded:
        print_lines(line for run in recorded for line in (run_line(run), *exception_lines(run)))
    else:
        say("No run is recorded.")


@runs.command()
@click.argument("a")
@click.argument("b")
@json_option
def compare(a: str, b: str, as_json: bool) -> int:
    """Set two runs side by side, unless a sameAcrossRuns flag differs. A and B begin their ids."""
    workspace, history = _open_runs()
    recorded = history.all()
    pair = find_run(recorded, a), find_run(recorded, b)
    violations = list(run_differences(load_protocol(workspace), pair))
    if as_json:
        shown = {
            "runs": [run.to_json() for run in pair],
            "violations": [one.to_json() for one in violations],
        }
        print_json({"ok": not violations, **shown})
    else:
        print_lines(line for run in pair for line in run_details(run))
        print_lines(line for violation in violations for line in violation_lines(violation))
        say(
            f"These runs {'cannot' if violations else 'can'} be compared.",
            "bad" if violations else "good",
        )
    return REFUSED if violations else DONE


def _open_runs() -> tuple[Workspace, RunHistory]:
    workspace = Workspace.here()
    history = RunHistory(workspace)
    for line in history.notices:
        notice(line)
    return workspace, history
