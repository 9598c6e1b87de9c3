"""The sample shop's protocol, and a few sample runs under it."""

import shlex
from datetime import datetime, timedelta

from ..gates.protocol.admission import PendingRun, RunRequest, judge
from ..gates.writer import Writer
from ..host.file_stamps import stamp_of
from ..ledgers.ledger import RUNS
from ..ledgers.protocol_file import load_protocol
from ..ledgers.run_log import RunEnd, RunRefused, RunStart
from ..ledgers.workspace import Workspace

_COPIES = "data/crossposts.json"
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
        began = friday - timedelta(days=days, minutes=60 - 7 * number)
        writer = Writer(workspace, "cli", began)
        request = RunRequest(shlex.split(line), {}, override, workspace.root)
        admission = judge(writer, protocol, request, is_starting=True)
        pending = PendingRun(writer, protocol, admission)
        start = pending.record(RunStart if admission.is_admitted else RunRefused)
        if status is not None:
            ended = began + timedelta(seconds=2)
            end = RunEnd(run=start.id, ended_at=ended.isoformat(), exit_code=status)
            if override:
                end = end.with_changes(results={_COPIES: stamp_of(workspace.root / _COPIES)})
            Writer(workspace, "cli", ended).append(RUNS, end.with_changes(duration_seconds=2.0))
