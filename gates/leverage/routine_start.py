"""Starting a routine's command: past the protocol, and in the sandbox if it is a trial."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ...host.process import ProcessResult, run_unattended
from ...host.sandbox import SharedFolder
from ...ledgers.facts import Facts
from ...ledgers.leverage_board import Automation
from ...ledgers.protocol_file import load_protocol
from ...ledgers.routine_runs import output_folder
from ...ledgers.workspace import Workspace
from ...models.errors import Refused, RetroError
from ...shell.invocation import OVERRIDE_VARIABLE, Scope, known_words
from ...shell.reader import CommandReader
from ..protocol.admission import WITHIN_VARIABLE, RunRequest, close_run, judge, put_on_record
from ..protocol.broken_protocol import could_concern, salvaged_rules
from ..writer import Writer
from .confinement import run_confined


def is_confined(item: Automation) -> bool:
    """Only a live item, and a trial that the operator started so, run outside the sandbox."""
    is_let_out = item.status == "trial" and item.entered.unconfined
    return item.status != "live" and not (is_let_out and item.entered.by == "operator")


def start_routine(
    workspace: Workspace, facts: Facts, item: Automation, output: Path
) -> ProcessResult:
    """Raises if the protocol refuses it. A run that a rule is about is recorded."""
    writer = Writer(workspace, "cli")
    run_id = _admitted(writer, item)
    done = execute(workspace, facts, item, item.terms.command, output, run_id=run_id)
    if run_id:
        with suppress(RetroError, OSError):  # it then shows as lost
            close_run(writer, run_id, 124 if done.status is None else done.status)
    return ProcessResult(done.status, facts.token_shapes.masked(done.output))


def _admitted(writer: Writer, item: Automation) -> str:
    """The id of its run, if that is recorded."""
    workspace, command = writer.workspace, item.terms.command
    try:
        protocol = load_protocol(workspace)
    except RetroError:
        read = CommandReader(workspace.root).read_words(known_words(command), Scope(workspace.root))
        if could_concern(salvaged_rules(workspace), read, workspace.root):
            raise
        return ""
    request = RunRequest(command, folder=workspace.root, origin="routine")
    admission = judge(writer, protocol, request, is_starting=True)
    if not admission.verdict.matched:
        return ""
    admission = put_on_record(writer, protocol, admission, os.getpid())
    if not (admission.is_admitted and admission.row):
        broken = (
            f"{violation.rule.id}: {violation.message} ({violation.rule.why})"
            for violation in admission.violations
        )
        raise Refused(f"the protocol refused {item.name}: {'; '.join(broken)}.")
    return admission.row.id


def execute(
    workspace: Workspace,
    facts: Facts,
    item: Automation,
    command: Sequence[str],
    output: Path,
    may_write: bool = True,
    run_id: str = "",
) -> ProcessResult:
    """In the sandbox, `output` also stands in the place of the routine's own output folder."""
    root, usual = workspace.root, output_folder(workspace, item.name)
    seconds = math.inf if item.status == "live" else facts.limits.leverage.trial_seconds
    if not is_confined(item):
        variables = {**os.environ, "RETRO_OUTPUT": str(output), WITHIN_VARIABLE: run_id}
        variables.pop(OVERRIDE_VARIABLE, None)
        return run_unattended(command, root, variables, seconds, dies_with_us=True)
    usual.mkdir(parents=True, exist_ok=True)
    if usual.resolve() != root.resolve() / usual.relative_to(root):
        raise Refused(f"{usual} is reached through a link, which would open the sandbox.")
    return run_confined(command, root, SharedFolder(output, usual, may_write), seconds)
