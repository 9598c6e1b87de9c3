"""What anyone may do: describe an automation, shelve or retire it, and pause the routines."""

from collections.abc import Mapping

from ..ledgers.leverage_board import LeverageRow
from ..ledgers.secrets import masked_command, refuse_tokens
from ..ledgers.writer import Writer
from ..models.choices import OUTPUTS, LeverageStatus
from ..models.errors import Refused
from ..models.leverage import Schedule, Terms
from ..models.text import closest, did_you_mean, quoted
from .gate import find_automation, leverage_gate, status_row, stopping_gate


def describe_automation(
    writer: Writer, name: str, status: LeverageStatus | None, changes: Mapping[str, object]
) -> None:
    """Add an item, or change the given terms of one. None leaves a term as it is."""
    given = {key: value for key, value in changes.items() if value is not None}
    refuse_tokens(given)
    opened = stopping_gate(writer) if status == "retired" else leverage_gate(writer, "agent")
    with opened as gate:
        item = gate.facts.board.items.get(name)
        terms = _validate_terms((item.terms if item else Terms()).with_changes(**given))
        if item is None:
            gate.write(status_row(name, status or "idea", terms))
        elif not item.is_running:
            gate.write(status_row(name, status or item.status, terms))
        elif status == "retired" and terms == item.terms:
            gate.retire(item)
        else:
            raise Refused(f"{name} is {item.status}: it can be retired, and not otherwise changed.")


def _validate_terms(terms: Terms) -> Terms:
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
    return terms.with_changes(outputs=outputs, schedule=schedule)


def set_automation_status(writer: Writer, name: str, status: LeverageStatus) -> None:
    if status == "retired":
        with stopping_gate(writer) as gate:
            gate.retire(find_automation(gate.facts, name))
        return
    with leverage_gate(writer, "agent") as gate:
        gate.write(status_row(find_automation(gate.facts, name).name, status))


def pause_routines(writer: Writer) -> None:
    with stopping_gate(writer) as gate:
        if not gate.facts.board.paused_since:
            gate.write(LeverageRow(event="pause"))
