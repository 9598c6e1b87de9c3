"""An automation's statuses and terms."""

import re
from typing import Literal, get_args

from .base import Model

LeverageStatus = Literal["idea", "building", "trial", "live", "retired"]
Actor = Literal["agent", "installer", "routine", "operator"]

LEVERAGE_STATUSES: tuple[LeverageStatus, ...] = get_args(LeverageStatus)
HARMLESS_OUTPUTS = ("report", "draft", "status")
OUTPUTS = (*HARMLESS_OUTPUTS, "send", "publish", "spend", "actuate")

# A name becomes part of a unit's name and of a path, so it is kept plain.
AUTOMATION_NAME = re.compile(r"[a-z0-9][a-z0-9._-]{0,47}")


class Terms(Model):
    """What an automation is. A change of status carries them, so what was approved is what runs."""

    purpose: str = ""
    """What it is for."""
    command: list[str] = []
    """The words of the command that it runs."""
    outputs: list[str] = []
    """The sorts of thing that it produces, such as report or send."""
    schedule: str = ""
    """When it starts, such as "daily 09:00"."""
    minutes: int = 0
    """Its upkeep a week."""
    evaluator: str = ""
    """The name of the policy's evaluator that judges its output."""
