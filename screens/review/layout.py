"""How the screen is divided, from 80x24 up and for one to nine media. Counters never give way."""

from math import ceil, sqrt
from typing import NamedTuple

_SIDE_BY_SIDE_FROM = 140
_BOXED_FROM = 32


class LayoutPlan(NamedTuple):
    is_wide: bool  # the item stands beside the panes and not under them
    is_boxed: bool  # there is room for a whole border around each pane
    is_stacked: bool
    columns: int
    pane_width: int
    row_heights: tuple[int, ...]
    side_width: int

    def quota_rows(self, pane: int) -> int:
        """Quotas may take up to a third of what the pane has for its list."""
        height = self.row_heights[min(pane // self.columns, len(self.row_heights) - 1)]
        return (height - _folded_height(self.pane_width, self.is_boxed)) // 3


def _folded_height(pane_width: int, is_boxed: bool) -> int:
    return counter_rows(pane_width) + (2 if is_boxed else 1)


def counter_rows(pane_width: int) -> int:
    if pane_width >= 78:
        return 1
    return 2 if pane_width >= 40 else 3


def plan_layout(
    width: int,
    height: int,
    panes: int,
    active: int,
    needs_room: bool,
    is_zoomed: bool,
    has_detail: bool,
) -> LayoutPlan:
    """`needs_room`: the form or the findings are open, so a narrow screen folds its lists.

    `has_detail`: there is more to show of the selected row than its text.
    """
    if is_zoomed:
        panes, active = 1, 0
    is_wide, is_boxed = width >= _SIDE_BY_SIDE_FROM, height >= _BOXED_FROM
    # On a small screen the panes are stacked, and all but the focused one are only their counters.
    is_stacked = not (is_wide or is_boxed) and counter_rows(width) == 1 and 2 * panes + 9 <= height
    columns = 1 if is_stacked else ceil(sqrt(panes))
    rows = ceil(panes / columns)
    side_width = min(90, max(60, width * 2 // 5)) if is_wide else width
    pane_width = (width - side_width if is_wide else width) // columns
    folded = _folded_height(pane_width, is_boxed)
    if is_wide:
        spare = height - rows * folded
    elif needs_room:
        spare = max(0, height - rows * folded - 24)
    elif is_stacked:
        spare = (height - rows * folded) // (2 if has_detail else 1)
    else:
        detail = min(max(height * 2 // 5, 9), 18)
        spare = max(height - rows * folded - detail, min(4, height - rows * folded - 4), 0)
    # The row with the cursor is served first, and the others share what is left.
    others = min(spare // rows, max(spare - 5, 0) // max(rows - 1, 1))
    others = 0 if is_stacked else others
    heights = [folded + others] * rows
    heights[active // columns] = folded + spare - others * (rows - 1)
    return LayoutPlan(
        is_wide, is_boxed, is_stacked, columns, pane_width, tuple(heights), side_width
    )
