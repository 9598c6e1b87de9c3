"""The sample shop's automations. None gets a unit: the demo installs nothing."""

from datetime import datetime, timedelta

from ..gates.leverage import agent, operator
from ..gates.leverage.desk import desk, find
from ..gates.leverage.files import fingerprints
from ..gates.week.baseline import raise_limits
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
    def ago(days: int) -> datetime:
        return now - timedelta(days=days)

    def build(name: str, days: int) -> None:
        purpose, script, schedule, minutes = _ITEMS[name]
        terms = {
            "purpose": purpose,
            "command": ["node", f"scripts/{script}.js"],
            "schedule": schedule,
        }
        terms |= {"minutes": minutes, "outputs": ["report"], "evaluator": "operator"}
        agent.describe(workspace, name, "building", terms, "cli", ago(days))

    def put_on_trial(name: str, days: int) -> None:
        with desk(workspace, "installer", "cli", ago(days)) as installer:
            terms = find(installer.facts, name).terms
            raise_limits(workspace, installer.facts, "cli")
            same = fingerprints(workspace.root, terms.command)[0]
            installer.write(
                event="status", name=name, status="trial", terms=terms, fingerprint=same
            )

    build("payout-note", 17)
    operator.adopt(workspace, "payout-note", "tui", ago(16)).carry_out(
        "Showed that the sale left USD 1.30 an order"
    )
    build("idea-ranking", 15)
    put_on_trial("idea-ranking", 15)
    build("funnel-report", 2)
    with desk(workspace, "routine", "cli", ago(1)) as routine:
        routine.retire(find(routine.facts, "idea-ranking"), text="no value in 14 days")
    build("unanswered-questions", 1)
    put_on_trial("unanswered-questions", 1)
    idea = {
        "purpose": "Post each new article's link on Bluesky",
        "outputs": ["publish"],
        "minutes": 20,
    }
    agent.describe(workspace, "announce-articles", "idea", idea, "cli", ago(0))
