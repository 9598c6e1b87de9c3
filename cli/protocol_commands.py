"""`retro protocol` and `retro runs`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from ..ledgers.workspace import Workspace
from ..models.lines import labelled, line_of
from ..models.text import counted
from ..models.week import Week
from .arguments import parse_week
from .output import DONE, REFUSED, emit, json_option, notice, print_text

if TYPE_CHECKING:
    from ..protocol.run_history import RunHistory


@click.group()
def protocol() -> None:
    """Constraints on commands and result files, kept in .retro/protocol.yaml."""


@protocol.command()
@json_option
def check() -> int:
    """Check the result files that rules name, and the commands that rules must refuse.

    It also shows how the runs that wrote those files went.
    """
    from ..ledgers.protocol_file import load_protocol
    from ..protocol.refusals import failed_refusals, lacks_its_measure
    from ..protocol.report import result_note_lines, violation_lines
    from ..protocol.result_notes import result_notes
    from ..protocol.result_rules import files_of, result_violations, unchecked_results

    workspace = Workspace.here()
    loaded = load_protocol(workspace)
    checked = sorted({file for rule in loaded.rules for file in files_of(rule, workspace.root)})
    violations = list(result_violations(loaded, workspace.root))
    unchecked = list(unchecked_results(loaded, workspace.root))
    for rule in loaded.rules:
        violations += failed_refusals(rule, loaded, workspace.root)
        if lacks_its_measure(rule, workspace.root):
            unchecked.append(f"{rule.id}: {rule.measure} is no measure, so it will always refuse")
    notes = result_notes(workspace, checked)
    for line in unchecked:
        notice(line)
    result = {
        "ok": not violations,
        "unchecked": unchecked,
        "files": checked,
        "notes": [note.model_dump() for note in notes],
        "violations": [violation.to_json() for violation in violations],
    }
    lines = (line for violation in violations for line in violation_lines(violation))
    total = f"{counted(len(violations), 'violation')} in {counted(len(checked), 'result file')}"
    if tried := sum(len(rule.refuses) for rule in loaded.rules):
        total += f" and {counted(tried, 'command')} to refuse"
    emit(result, [*lines, *result_note_lines(notes), line_of(total)])
    return REFUSED if violations else DONE


@protocol.command()
@json_option
def audit() -> None:
    """List the protocol's gaps: what is unenforced, overridden, changed or never used."""
    from ..ledgers.protocol_file import load_protocol
    from ..protocol.report import gap_lines

    workspace, history = _open_runs()
    gaps = history.gaps(load_protocol(workspace))
    emit(gaps, gap_lines(gaps))


@protocol.command()
def example() -> None:
    """Print a working protocol to start from."""
    from importlib.resources import files

    print_text(files("retrogate.protocol").joinpath("example.yaml").read_text("utf-8"))


@click.group(invoke_without_command=True)
@click.option(
    "--week", type=parse_week, metavar="WEEK", help="Only the runs that began in this week."
)
@json_option
@click.pass_context
def runs(ctx: click.Context, week: Week | None) -> None:
    """List the recorded runs, oldest first."""
    if ctx.invoked_subcommand:
        return
    from ..ledgers.policy_file import load_policy
    from ..protocol.report import exception_lines, run_line

    workspace, history = _open_runs()
    recorded = history.in_week(week, load_policy(workspace)) if week else history.all()
    lines = (line for run in recorded for line in (run_line(run), *exception_lines(run)))
    emit(recorded, lines if recorded else "No run is recorded.")


@runs.command()
@click.argument("a")
@click.argument("b")
@json_option
def compare(a: str, b: str) -> int:
    """Set two runs side by side, unless a sameAcrossRuns flag differs. A and B begin their ids."""
    from ..ledgers.protocol_file import load_protocol
    from ..protocol.report import (
        find_run,
        run_cautions,
        run_details,
        run_differences,
        violation_lines,
    )

    workspace, history = _open_runs()
    recorded, loaded = history.all(), load_protocol(workspace)
    pair = find_run(recorded, a), find_run(recorded, b)
    violations = list(run_differences(workspace, loaded, pair))
    cautions = run_cautions(workspace, loaded, pair)
    result = {
        "ok": not violations,
        "runs": [run.to_json() for run in pair],
        "violations": [violation.to_json() for violation in violations],
        "cautions": cautions,
    }
    lines = [line for run in pair for line in run_details(run)]
    lines += (line for violation in violations for line in violation_lines(violation))
    lines += (labelled("caution: ", caution, "warn") for caution in cautions)
    verdict = line_of("These runs can be compared.", "good")
    if violations:
        verdict = line_of("These runs cannot be compared.", "bad")
    elif cautions:
        mind = counted(len(cautions), "caution")
        verdict = line_of(f"No flag keeps these runs apart, but mind {mind}.", "warn")
    emit(result, [*lines, verdict])
    return REFUSED if violations else DONE


def _open_runs() -> tuple[Workspace, RunHistory]:
    from ..protocol.run_history import RunHistory

    workspace = Workspace.here()
    history = RunHistory(workspace)
    for line in history.notices:
        notice(line)
    return workspace, history
