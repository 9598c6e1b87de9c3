"""What a recorded week keeps of its runs and routines."""

from .base import Model


class WeekActivity(Model, frozen=True):
    pass
