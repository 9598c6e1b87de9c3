"""The sample shop's automations. None gets a unit: the demo installs nothing."""

from datetime import datetime, timedelta

from ..gates.baselines import update_leverage_baseline
from ..gates.enrolled_key import SAMPLE_PASSPHRASE, sample_key_file
from ..gates.leverage.agent_moves import describe_automation
from ..gates.leverage.gate import find_automation, leverage_gate, status_row
from ..gates.leverage.routine_files import fingerprints
from ..gates.operator.adoption import propose_adoption
from ..gates.operator.authority import Operator
from ..gates.writer import Writer
from ..host import ssh_keygen
from ..ledgers.workspace import Workspace

_ITEMS = {
    "payout-note": ("Tell the operator what is left after fees", "payout", "weekly mon 08:00", 10),
    "idea-ranking": ("Rank product ideas by how often buyers ask", "ideas", "weekly fri 09:00", 5),
    "unanswered-questions": (
        "List the questions that still wait for a reply",
        "replies",
        "daily 08:30",
        5,
    ),
    "funnel-report": ("Follow each medium from views to orders", "funnel", "weekly sun 18:00", 15),
}


def add_routines(workspace: Workspace, now: datetime) -> None:
    def ago(days: int) -> Writer:
        return Writer(workspace, "cli", now - timedelta(days=days))

    def build(name: str, days: int) -> None:
        purpose, script, schedule, minutes = _ITEMS[name]
        terms = {
            "purpose": purpose,
            "command": ["node", f"scripts/{script}.js"],
            "schedule": schedule,
        }
        terms |= {"minutes": minutes, "outputs": ["report"], "evaluator": "operator"}
        describe_automation(ago(days), name, "building", terms)

    def on_trial(name: str, days: int) -> None:
        with leverage_gate(ago(days), "installer") as gate:
            terms = find_automation(gate.facts, name).terms
            update_leverage_baseline(gate.writer, gate.facts)
            fingerprint = fingerprints(workspace.root, terms.command)[0]
            gate.write(status_row(name, "trial", terms).with_changes(fingerprint=fingerprint))

    build("payout-note", 17)
    if ssh_keygen.is_installed():
        operator = Operator(workspace, "tui", now - timedelta(days=16))
        operator.key = ssh_keygen.make_key(sample_key_file(workspace), SAMPLE_PASSPHRASE, rounds=1)
        adoption = propose_adoption(operator, "payout-note")
        adoption.carry_out("Showed that the sale left USD 1.30 an order")
    build("idea-ranking", 15)
    on_trial("idea-ranking", 15)
    build("funnel-report", 2)
    with leverage_gate(ago(1), "routine") as gate:
        gate.retire(find_automation(gate.facts, "idea-ranking"), "no value in 14 days")
    build("unanswered-questions", 1)
    on_trial("unanswered-questions", 1)
    idea = {
        "purpose": "Post each new article's link on Bluesky",
        "outputs": ["publish"],
        "minutes": 20,
    }
    describe_automation(ago(0), "announce-articles", "idea", idea)
