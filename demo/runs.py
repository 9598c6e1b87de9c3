"""The sample shop's protocol, and a few sample runs under it."""

import shlex
from datetime import datetime, timedelta

from ..gates.protocol.commands import command_violations
from ..gates.protocol.runs import Request, start_of
from ..ledgers.ledger import RUNS
from ..ledgers.protocol_file import load_protocol
from ..ledgers.workspace import Workspace

# Days before the Friday, the command, an override, and its exit status; none if it was lost.
_RUNS = (
    (4, "node scripts/digest.js", None, 0),
    (3, "node scripts/crosspost.js jq-select --delay-days 2", None, 0),
    (2, "node scripts/crosspost.js jq-group-by --delay-days 0", None, None),
    (
        2,
        "node scripts/crosspost.js jq-group-by --delay-days 0",
        "The bundle's launch code ends before the two days do",
        0,
    ),
    (1, "node --test", None, 1),
    (1, "node scripts/funnel.js", None, None),
    (0, "node --test", None, 0),
)


def add_runs(workspace: Workspace, friday: datetime) -> None:
    protocol = load_protocol(workspace)
    for number, (days, line, override, status) in enumerate(_RUNS):
        now, request = (
            friday - timedelta(days=days, minutes=60 - 7 * number),
            Request(shlex.split(line), {}, override),
        )
        violations = command_violations(protocol, request.command, request.fields)
        is_admitted = not violations or override is not None
        begun = start_of(workspace, protocol, request, violations, is_admitted, now)
        start = begun.record(workspace, "start" if is_admitted else "refused", "cli")
        if status is not None:
            end = {"event": "end", "run": start.id, "exitCode": status, "durationSeconds": 2.0}
            ended = now + timedelta(seconds=2)
            RUNS.append(workspace, end | {"endedAt": ended.isoformat()}, "cli", ended)
