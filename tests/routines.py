"""Helpers for the leverage tests."""

from pathlib import Path

import pytest

from retrogate.host.sandbox import why_no_sandbox

from driving import Terminal
from support import PASSPHRASE, know_key

NO_SANDBOX = why_no_sandbox()
needs_sandbox = pytest.mark.skipif(NO_SANDBOX is not None, reason=f"no sandbox: {NO_SANDBOX}")


def build(
    project, name="digest", script='echo "three orders" | tee "$RETRO_OUTPUT/report"', **options
):
    project.write(f"routines/{name}.sh", f"{script}\n")
    terms = {
        "status": "building",
        "outputs": "report",
        "schedule": "daily 09:00",
        "evaluator": "operator",
    }
    flags = [word for key, value in (terms | options).items() for word in (f"--{key}", value)]
    result = project.retro("leverage", "add", name, *flags, "--", "sh", f"routines/{name}.sh")
    assert result.status == 0, result.err


def limits(project, **values):
    kept = [
        line
        for line in project.workspace.policy.read_text().splitlines()
        if line.split(":")[0].strip() not in values
    ]
    project.policy("\n".join([*kept, *(f"  {key}: {value}" for key, value in values.items()), ""]))


def item(project, name="digest"):
    return next(
        entry for entry in project.retro("leverage", "list", "--json").json if entry["name"] == name
    )


def crontab():
    path = Path.home() / "crontab"
    return path.read_text() if path.exists() else ""


def at_a_terminal(project, *arguments, passphrase=PASSPHRASE):
    """Sign with the tests' key. Returns the status, and what was shown before the passphrase."""
    know_key(project)
    with Terminal(project.root, *arguments, size=(200, 30)) as terminal:
        terminal.wait_for("Passphrase:")
        shown = terminal.screen
        terminal.send(f"{passphrase}\r")
        return terminal.exit_status(), shown
