"""The one writer of the operator's rows."""

from msgspec.structs import replace

from ...ledgers.rows import OPERATOR, RowT
from ..writer import Writer


class Operator(Writer):
    """A front end makes one only for a person: in the app, or at a terminal.

    An import contract keeps this folder out of the reach of the agent's actions and of routines.
    """

    def _authored(self, row: RowT) -> RowT:
        # A leverage row names its own actor: the operator may make the agent's moves too.
        return row if row.by else replace(row, by=OPERATOR)
