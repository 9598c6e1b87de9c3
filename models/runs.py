"""Runs, put together from the rows that mark their starts and ends."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from .rows import Json, Row, mapping

State = Literal["running", "finished", "refused", "lost"]


@dataclass(frozen=True)
class Run:
    start: Row
    end: Row | None
    state: State
    whole_command: list[str] | None = None  # known only on the machine that ran it

    @property
    def command(self) -> list[str]:
        return self.whole_command or self.start.texts("command")

    @property
    def command_line(self) -> str:
        return shlex.join(self.command)

    @property
    def committed_line(self) -> str:
        """The only form that may go into a draft, or any other file that gets committed."""
        return shlex.join(self.start.texts("command"))

    @property
    def exit_code(self) -> object:
        return self.end and self.end.data.get("exitCode")

    @property
    def has_failed(self) -> bool:
        return self.end is not None and self.exit_code != 0

    @property
    def override(self) -> Row | None:
        return Row(data) if (data := mapping(self.start.data.get("override"))) else None

    @property
    def contention(self) -> list[str]:
        return (self.end or self.start).texts("contention")

    def to_json(self) -> Json:
        start, end = self.start.data, self.end.data if self.end else {}
        return {
            "id": self.start.id,
            "state": self.state,
            "preflightOnly": self.start.text("event") == "preflight",
            "command": self.command,
            **{key: start.get(key) for key in ("fields", "startedAt", "commit", "protocolHash")},
            **{
                key: end.get(key)
                for key in ("endedAt", "durationSeconds", "exitCode", "otherCores")
            },
            "contention": self.contention,
            "overlapped": (self.end or self.start).texts("overlapped"),
            "override": start.get("override"),
            "violations": start.get("violations", []),
        }


def runs_in(
    rows: Iterable[Row], is_alive: Callable[[str], bool], whole_commands: Mapping[str, list[str]]
) -> list[Run]:
    """Oldest first. A start with no end is lost, unless its process is still there."""
    unique = {row.id: row for row in rows}.values()
    ends: dict[str, Row] = {}
    for row in (row for row in unique if row.text("event") == "end"):
        first = ends.get(row.text("run"), row)  # a script's own trap can amend its status
        ends[row.text("run")] = Row(first.data | {"exitCode": row.data.get("exitCode")})

    def state(row: Row) -> State:
        if row.text("event") == "refused":
            return "refused"
        if row.id in ends or row.text("event") == "preflight":
            return "finished"
        return "running" if is_alive(row.id) else "lost"

    starts = (row for row in unique if row.text("event") in ("start", "refused", "preflight"))
    in_time = sorted(starts, key=lambda row: row.recorded_at.timestamp() if row.recorded_at else 0)
    return [Run(row, ends.get(row.id), state(row), whole_commands.get(row.id)) for row in in_time]
