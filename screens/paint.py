"""Putting one widget on the terminal without waiting for the next frame."""

from typing import Any, cast

from textual.widget import Widget


def paint_now(widget: Widget) -> None:
    """A frame redraws the whole rectangle around all that changed. A field and its counter lie
    far apart, so painting each alone takes half the time. Textual has no public call for this.
    """
    screen = cast("Any", widget.screen)
    screen._compositor.update_widgets({widget})
    screen._compositor_refresh()
