"""Starting a routine's command: past the protocol, and in the sandbox if it is a trial."""

import filecmp
import math
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ..host.process import ProcessResult, run_unattended
from ..host.sandbox import find_sandbox
from ..host.sandbox.reach import Reach, SharedFolder
from ..ledgers.facts import Facts
from ..ledgers.leverage_board import Automation
from ..ledgers.protocol_file import load_protocol
from ..ledgers.secrets import TOKEN_SHAPES
from ..ledgers.workspace import Workspace
from ..ledgers.writer import Writer
from ..mechanisms.audit.sightings import note_words
from ..models.errors import Refused, RetroError
from ..protocol.admission import WITHIN_VARIABLE, RunRequest, close_run, judge, put_on_record
from ..protocol.rule_scope import could_concern, salvaged_rules
from ..shell.invocation import OVERRIDE_VARIABLE, Scope, known_words
from ..shell.reader import CommandReader
from .routine_files import output_folder
from .schedulers.unit import search_path

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")
_SETTINGS = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/fonts")


def start_routine(
    workspace: Workspace, facts: Facts, item: Automation, output: Path
) -> ProcessResult:
    """Run the item's command, unless the protocol refuses it. A ruled run is recorded."""
    writer = Writer(workspace, "cli")
    run_id = _open_run_if_ruled(writer, item)
    done = run_as_routine(workspace, facts, item, item.terms.command, output, run_id=run_id)
    if run_id:
        with suppress(RetroError, OSError):  # it then shows as lost
            close_run(writer, run_id, 124 if done.status is None else done.status)
    note_words(writer, "routine", item.terms.command, workspace.root, done.status, done.output)
    return ProcessResult(done.status, TOKEN_SHAPES.masked(done.output))


def _open_run_if_ruled(writer: Writer, item: Automation) -> str:
    """Check the command against the protocol. Returns the run's id if a rule is about it."""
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
    if not admission.ruling.matched:
        return ""
    admission = put_on_record(writer, protocol, admission, is_starting=True)
    if not (admission.is_admitted and admission.row):
        broken = (
            f"{violation.rule.id}: {violation.message} ({violation.rule.why})"
            for violation in admission.ruling.violations
        )
        raise Refused(f"the protocol refused {item.name}: {'; '.join(broken)}.")
    return admission.row.id


def run_as_routine(
    workspace: Workspace,
    facts: Facts,
    item: Automation,
    command: Sequence[str],
    output: Path,
    may_write: bool = True,
    run_id: str = "",
) -> ProcessResult:
    """Run a command with the item's rights. A sandbox shows `output` as the usual output folder."""
    root, usual = workspace.root, output_folder(workspace, item.name)
    seconds = math.inf if item.status == "live" else facts.limits.leverage.trial_seconds
    if not is_confined(item):
        variables = {**os.environ, "RETRO_OUTPUT": str(output), WITHIN_VARIABLE: run_id}
        variables.pop(OVERRIDE_VARIABLE, None)
        return run_unattended(command, root, variables, seconds, dies_with_us=True)
    usual.mkdir(parents=True, exist_ok=True)
    if usual.resolve() != root.resolve() / usual.relative_to(root):
        raise Refused(f"{usual} is reached through a link, which would open the sandbox.")
    return _run_confined(command, root, SharedFolder(output, usual, may_write), seconds)


def is_confined(item: Automation) -> bool:
    """Whether the item runs in the sandbox. A live one and an unconfined trial do not."""
    is_let_out = item.status == "trial" and item.entered.unconfined
    return item.status != "live" and not (is_let_out and item.entered.by == "operator")


# A trial's place in the sandbox: the system and the project read-only, and one writable folder.


def _run_confined(
    command: Sequence[str], project: Path, output: SharedFolder, seconds: float
) -> ProcessResult:
    sandbox, path = find_sandbox(project), search_path(command)
    visible = (*_SYSTEM, *_SETTINGS, *_tool_folders(command, project, path), project)
    reach = Reach(project, list(map(Path, visible)), shared=[output], is_read_only=True)
    if not sandbox.back_end.has_own_view and output.real != output.seen_at:
        reach = reach._replace(hidden=list(_files_with_old_output(output)))
        output = output._replace(seen_at=output.real)
    variables = {"PATH": path, "LANG": "C.UTF-8"}
    variables |= dict.fromkeys(("RETRO_OUTPUT", "HOME", "TMPDIR"), str(output.seen_at))
    return sandbox.run(command, reach, variables, seconds)


def _files_with_old_output(output: SharedFolder) -> Iterator[Path]:
    """Those to close in the usual folder, where the new output cannot be shown in its place."""
    for file in filter(Path.is_file, output.seen_at.resolve().rglob("*")):
        new = output.real / file.relative_to(output.seen_at.resolve())
        if not (new.is_file() and filecmp.cmp(file, new, shallow=False)):
            yield file


def _tool_folders(command: Sequence[str], project: Path, path: str) -> Iterator[str]:
    """The program folders of interpreters installed outside the system's, and no more of a home."""
    for name in (command[0], "node", "python3"):
        found = shutil.which(project / name if "/" in name else name, path=path)
        if found is None:
            continue
        for program in _follow_links(Path(found)):
            folder, prefix = program.parent, program.parent.parent
            if program.is_relative_to(project) or any(map(program.is_relative_to, _SYSTEM)):
                continue
            if folder.name == "shims" and prefix != Path.home():  # pyenv, asdf and their like
                yield str(prefix)
            elif folder.name == "bin":
                yield from (str(prefix / part) for part in ("bin", "lib", "libexec", "pyvenv.cfg"))
            else:
                yield str(program)


def _follow_links(program: Path) -> Iterator[Path]:
    for _ in range(16):
        yield program
        if not program.is_symlink():
            return
        program = Path(os.path.normpath(program.parent / program.readlink()))
