"""`retro preflight`, `retro run` and `retro shell-init`."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..ledgers.workspace import Workspace
from ..models.errors import RetroError, explain
from ..models.lines import line_of
from ..shell.invocation import OVERRIDE_VARIABLE
from .arguments import open_writer
from .output import DONE, REFUSED, emit, json_option, notice, print_text, say, whole_text

if TYPE_CHECKING:
    from ..ledgers.writer import Writer
    from ..protocol.admission import Admission, RunRequest

RunField = tuple[str, str]

_TAKES_A_COMMAND = {"allow_interspersed_args": False}
_command_argument = click.argument(
    "command", nargs=-1, required=True, type=click.UNPROCESSED, metavar="-- CMD…"
)


def _parse_field(typed: str) -> RunField:
    name, joint, value = whole_text(typed).partition("=")
    if not (name.strip() and joint):
        raise ValueError("write it as model=small-v2")
    return name.strip(), value


_field_option = click.option(
    "--field", "fields", type=_parse_field, multiple=True, metavar="K=V", help="Kept with the run."
)
_override_option = click.option(
    "--override",
    type=whole_text,
    envvar=OVERRIDE_VARIABLE,
    show_envvar=True,
    metavar="REASON",
    help="Go ahead despite violations, on record.",
)


@click.command(context_settings=_TAKES_A_COMMAND)
@_override_option
@_field_option
@json_option
@_command_argument
def preflight(override: str | None, fields: tuple[RunField, ...], command: tuple[str, ...]) -> int:
    """Check CMD against the protocol, and do not start it. A refusal or an override is recorded."""
    from ..protocol.admission import RunRequest, admit

    admission = admit(open_writer(), RunRequest(command, dict(fields), override))
    if admission.ruling.objections:
        emit(admission, map(line_of, _objections(admission)))
    else:
        emit(admission, [line_of("The command keeps to the protocol.", "good")])
    return DONE if admission.is_admitted else REFUSED


@click.command(context_settings=_TAKES_A_COMMAND)
@_override_option
@_field_option
@_command_argument
def run(override: str | None, fields: tuple[RunField, ...], command: tuple[str, ...]) -> int:
    """Check CMD against the protocol, run it, and record its window.

    Its arguments, input, output, signals and exit status pass through. No shell reads its words.
    """
    from ..host.process import end_by_signal, run_in_foreground, signals_held
    from ..mechanisms.audit.sightings import note_words
    from ..protocol.admission import WITHIN_VARIABLE, RunRequest, close_run

    writer, folder = open_writer(), Path.cwd()
    with signals_held() as mask:
        if not (run_id := _start_run(writer, RunRequest(command, dict(fields), override))):
            return REFUSED
        within = f"{os.environ.get(WITHIN_VARIABLE, '')} {run_id}".strip()
        variables = {**os.environ, WITHIN_VARIABLE: within}
        variables.pop(OVERRIDE_VARIABLE, None)  # it was for this run, and not for those inside it
        try:
            status = run_in_foreground(command, variables, mask)
        except (OSError, ValueError) as error:
            notice(explain(error))
            status = 127 if isinstance(error, FileNotFoundError) else 126
        exit_code = status if status >= 0 else 128 - status
        try:
            close_run(writer, run_id, exit_code)
        except (RetroError, OSError) as error:
            notice(f"the run's end was not recorded, so it will show as lost: {explain(error)}")
    note_words(writer, "run", command, folder, exit_code)
    if status < 0:
        end_by_signal(-status)
    return exit_code


@click.command("shell-init")
@_field_option
def shell_init(fields: tuple[RunField, ...]) -> None:
    """Print the bash that gives a script the same preflight and record as `retro run`.

    \b
    Put this line near its top:
      eval "$(retro shell-init || echo exit 2)"
    """
    from importlib.resources import files

    from ..host.process import own_command
    from ..protocol.run_history import running_folder

    try:
        workspace = Workspace.here()
        running = running_folder(workspace)
    except (RetroError, OSError):
        print_text("exit 2\n")  # or `eval` would run the script unchecked
        raise
    hook = files("retrogate.protocol").joinpath("hook.bash").read_text("utf-8")
    parts = {
        "@RETRO@": shlex.join((*own_command(), "-C", str(workspace.root))),
        "@RUNNING@": shlex.quote(str(running)),
        "@OPTIONS@": shlex.join(f"--field={name}={value}" for name, value in fields),
    }
    print_text(re.sub("|".join(parts), lambda mark: parts[mark[0]], hook))


@click.command("run-start", hidden=True, context_settings=_TAKES_A_COMMAND)
@click.option("--lock", required=True)
@click.option("--folder", type=Path)
@_override_option
@_field_option
@_command_argument
def run_start(
    lock: str,
    folder: Path | None,
    override: str | None,
    fields: tuple[RunField, ...],
    command: tuple[str, ...],
) -> int:
    from ..protocol.admission import RunRequest
    from ..protocol.run_history import running_folder

    folder = folder and folder.resolve()
    request = RunRequest(command, dict(fields), override, folder, interpreter="bash", lock=lock)
    writer = open_writer()
    if run_id := _start_run(writer, request):
        say(run_id)
        return DONE
    (running_folder(writer.workspace) / Path(lock).name).unlink(missing_ok=True)
    return REFUSED


@click.command("run-end", hidden=True)
@click.argument("run_id")
@click.argument("status", type=int)
def run_end(run_id: str, status: int) -> None:
    from ..protocol.admission import close_run

    close_run(open_writer(), run_id, status)


def _start_run(writer: Writer, request: RunRequest) -> str | None:
    from ..protocol.admission import admit

    admission = admit(writer, request, is_starting=True)
    if admission.ruling.objections:
        notice("\n".join(_objections(admission)))
    return admission.row.id if admission.is_admitted and admission.row else None


def _objections(admission: Admission) -> list[str]:
    from ..protocol.report import objection_texts

    return objection_texts(admission, f"give a reason with --override or {OVERRIDE_VARIABLE}")
