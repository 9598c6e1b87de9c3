"""Draw the manual's pictures from the demo, at a fixed date."""

import asyncio
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from retrogate.demo.build import build_demo
from retrogate.ledgers.gather_facts import gather_facts
from retrogate.ledgers.workspace import Workspace
from retrogate.screens.review.session import ReviewSession
from retrogate.tui.app import RetroApp

IMAGES = Path(__file__).parent.parent / "docs/images"
PICTURES = {
    "review": ((160, 44), ["escape", "2", *["down"] * 14]),
    "form": ((80, 24), ["escape", *"nnnn", "enter"]),
    "history": ((140, 30), ["t", "H", "down", "down"]),
}


async def draw(name, size, keys):
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        week = build_demo(workspace.root)
        app = RetroApp(ReviewSession(workspace, gather_facts(workspace), week))
        async with app.run_test(size=size) as pilot:
            await pilot.press(*keys)
            await app.keys.drained()
            await pilot.pause(1)
            svg = app.export_screenshot(title="retro")
    # The picture must not fetch a font.
    (IMAGES / f"{name}.svg").write_text(re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S), "utf-8")


if __name__ == "__main__":
    with (
        patch("retrogate.host.clock.now", lambda: datetime(2026, 8, 3, 1, tzinfo=UTC)),
        patch("retrogate.host.clock.local_zone", lambda: "Asia/Tokyo"),
    ):
        for name, (size, keys) in PICTURES.items():
            asyncio.run(draw(name, size, keys))
