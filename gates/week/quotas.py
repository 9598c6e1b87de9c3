"""Stock quotas: a number promised for a week, which a `quota` Try can cite."""

from datetime import datetime

from ...host import clock
from ...ledgers.ledger import QUOTAS
from ...ledgers.policy_file import load_policy
from ...ledgers.workspace import Workspace
from ...models.errors import Refused
from ...models.rows import Json, Quota, Via
from ...models.text import closest, did_you_mean, quoted, says_something
from ...models.week import Week


def declare_quota(
    workspace: Workspace,
    week: Week,
    name: str,
    target: int,
    medium: str | None,
    via: Via,
    now: datetime | None = None,
) -> Quota:
    policy = load_policy(workspace)
    content: Json = {"week": str(week), "name": name.strip(), "target": target}
    complaints: list[str] = []
    if not says_something(name):
        complaints.append("the quota needs a name that says what is counted.")
    if target < 1:
        complaints.append("the target must be at least 1.")
    if medium:
        content["medium"] = policy.standard.medium_named(medium)
        if content["medium"] is None:
            near = did_you_mean(closest(medium, policy.media))
            media = ", ".join(policy.media)
            complaints.append(f"{quoted(medium)} is not a medium. {near}The media are: {media}.")
    if complaints:
        raise Refused("\n".join(complaints))
    with workspace.locked():
        return QUOTAS.append(workspace, content, via, (now or clock.now()).astimezone(policy.zone))
