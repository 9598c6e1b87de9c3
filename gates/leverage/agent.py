"""What anyone may do: describe an item, shelve or retire it, pause, and put it on trial."""

from collections.abc import Mapping
from datetime import datetime

from ...ledgers.token_shapes import refuse_tokens
from ...ledgers.workspace import Workspace
from ...models.errors import Refused
from ...models.leverage import OUTPUTS, Status, Terms
from ...models.rows import Via
from ...models.schedule import Schedule
from ...models.secrets import masked, masked_command
from ...models.text import closest, did_you_mean, quoted
from .conditions import start_trial
from .desk import desk, find


def describe(
    workspace: Workspace,
    name: str,
    status: Status | None,
    changes: Mapping[str, object],
    via: Via,
    now: datetime | None = None,
) -> None:
    """Add an item, or change the given terms of one. None leaves a term as it is."""
    given = {key: value for key, value in changes.items() if value is not None}
    refuse_tokens(workspace, given)
    with desk(workspace, "agent", via, now) as agent:
        item = agent.facts.board.items.get(name)
        terms = _checked(Terms.model_validate({**(item.terms.to_json() if item else {}), **given}))
        if item and item.is_running:
            if status != "retired" or terms != item.terms:
                raise Refused(
                    f"{name} is {item.status}: it can be retired, and not otherwise changed."
                )
            agent.retire(item)
        else:
            agent.write(
                event="status",
                name=name,
                status=status or (item.status if item else "idea"),
                terms=terms,
            )


def set_status(workspace: Workspace, name: str, status: Status, via: Via) -> None:
    with desk(workspace, "agent", via) as agent:
        item = find(agent.facts, name)
        if status == "retired":
            agent.retire(item)
        else:
            agent.write(event="status", name=name, status=status)


def pause(workspace: Workspace, via: Via) -> None:
    with desk(workspace, "agent", via) as agent:
        if not agent.facts.board.paused_since:
            agent.write(event="pause")


def trial(workspace: Workspace, name: str, via: Via) -> None:
    with desk(workspace, "installer", via) as installer:
        start_trial(installer, find(installer.facts, name))


def _checked(terms: Terms) -> Terms:
    outputs = [output.strip().lower() for output in terms.outputs if output.strip()]
    complaints = [
        f"{quoted(output)} is no output. "
        f"{did_you_mean(closest(output, OUTPUTS))}They are: {', '.join(OUTPUTS)}."
        for output in outputs
        if output not in OUTPUTS
    ]
    if terms.minutes < 0:
        complaints.append("the upkeep cannot be negative.")
    if any("\0" in word for word in terms.command):
        complaints.append("a command cannot hold a NUL character.")
    if masked_command(terms.command) != terms.command:
        complaints.append(
            "the command seems to hold a secret, and this ledger gets committed. "
            "Read it from a file."
        )
    schedule = ""
    try:
        schedule = terms.schedule and Schedule.parse(terms.schedule).text
    except ValueError as cause:
        complaints.append(f"{cause}.")
    if complaints:
        raise Refused("\n".join(complaints))
    return terms.model_copy(
        update={"purpose": masked(terms.purpose), "outputs": outputs, "schedule": schedule}
    )
