"""The choices and limits that options offer. They load without pydantic, so help is quick."""

from typing import Literal, get_args

Kind = Literal["quota", "commit-gate", "cli", "owner-decision", "one-off"]
KINDS: tuple[Kind, ...] = get_args(Kind)

LeverageStatus = Literal["idea", "building", "trial", "live", "retired"]
LEVERAGE_STATUSES: tuple[LeverageStatus, ...] = get_args(LeverageStatus)
HARMLESS_OUTPUTS = ("report", "draft", "status")
OUTPUTS = (*HARMLESS_OUTPUTS, "send", "publish", "spend", "actuate")

SCHEMA_NAMES = ("draft", "policy", "protocol", "measures")
TEST_SECONDS = 120  # for one run of one test file, which may have to compile first
MOST_TURN_SECONDS = 300  # that a policy may let the hook wait for tests
SHOWN_ROWS, MOST_ROWS = 30, 10_000  # of the rows behind a figure
