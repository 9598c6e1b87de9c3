"""Stock quotas: a number promised for a week, which a `quota` Try can cite."""

from ...ledgers.ledger import QUOTAS
from ...ledgers.rows import QuotaRow
from ...models.errors import Refused
from ...models.text import closest, did_you_mean, quoted, says_something
from ...models.week import Week
from ..writer import Writer


def declare_quota(
    writer: Writer, week: Week, name: str, target: int, medium: str | None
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
    if complaints:
        raise Refused("\n".join(complaints))
    row = QuotaRow(week_name=str(week), name=name.strip(), target=target, medium=known_medium or "")
    with writer.workspace.locked():
        return writer.append(QUOTAS, row)
