"""Stock quotas: a number promised for a week, which a `quota` Try can cite."""

from ...ledgers.ledger import QUOTAS
from ...ledgers.rows import QuotaRow
from ...measures.definitions import load_definitions
from ...models.errors import Refused
from ...models.text import closest, did_you_mean, quoted, says_something
from ...models.week import Week
from ..writer import Writer
from .measuring import no_such_measure


def declare_quota(
    writer: Writer, week: Week, name: str, target: int, medium: str | None, measure: str = ""
) -> QuotaRow:
    policy = writer.facts().policy
    known_medium = policy.requirements.medium_named(medium) if medium else ""
    complaints: list[str] = []
    if not says_something(name):
        complaints.append("the quota needs a name that says what is counted.")
    if target < 1:
        complaints.append("the target must be at least 1.")
    if medium and not known_medium:
        near, media = did_you_mean(closest(medium, policy.media)), ", ".join(policy.media)
        complaints.append(f"{quoted(medium)} is not a medium. {near}The media are: {media}.")
    definitions = load_definitions(writer.workspace)
    if measure and measure not in definitions.measures:
        complaints.append(definitions.fault_of(measure) or no_such_measure(definitions, measure))
    if complaints:
        raise Refused("\n".join(complaints))
    row = QuotaRow(
        week_name=str(week),
        name=name.strip(),
        target=target,
        medium=known_medium or "",
        measure=measure,
    )
    with writer.workspace.locked():
        return writer.append(QUOTAS, row)
