"""Draw the manual's pictures from the demo, at a fixed date.

It needs Chromium, pngquant and two fonts. On Debian: chromium pngquant fonts-dejavu-core
fonts-noto-cjk.
"""

import asyncio
import html
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from rich.cells import cell_len

from retrogate.demo.build import build_demo
from retrogate.ledgers.gather_facts import gather_facts
from retrogate.ledgers.workspace import Workspace
from retrogate.screens.review.session import ReviewSession
from retrogate.tui.app import RetroApp

IMAGES = Path(__file__).parent.parent / "docs/images"
# Each picture's name, the terminal's size, and the keys that lead to it.
PICTURES = {
    "review": ((160, 48), ["escape"]),
    "reader": ((136, 42), ["v"]),
    "form": ((80, 24), ["f", *"jjjj", "enter"]),
    "history": ((140, 30), ["t", "H", "j", "j"]),
}
FONTS = ("DejaVu Sans Mono", "Noto Sans Mono CJK JP")
CELL_WIDTH = 12.2  # in the SVG that Textual exports


async def screenshot(project, size, keys):
    """The app after these keys, as SVG."""
    workspace = Workspace(project)
    week = build_demo(project)
    app = RetroApp(ReviewSession(workspace, gather_facts(workspace), week))
    async with app.run_test(size=size) as pilot:
        while app.session.is_to_prove or any(job.group == "tests" for job in app.workers):
            await pilot.pause(0.5)
        await pilot.press(*keys)
        await app.keys.drained()
        await pilot.pause(1)
        return app.export_screenshot(title="retro")


def with_installed_fonts(svg):
    svg = re.sub(r"@font-face \{.*?\}", "", svg, flags=re.S)
    return re.sub(r"font-family: [^;]*", f"font-family: {', '.join(map(repr, FONTS))}", svg)


def on_the_grid(svg):
    """Each character in its own cell, however wide the font draws it."""

    def placed(match):
        before, left, between, after, text = match.groups()
        characters = html.unescape(text)
        cells = (cell_len(characters[:index]) for index in range(len(characters)))
        places = " ".join(f"{float(left) + cell * CELL_WIDTH:.1f}" for cell in cells)
        return f'<text {before}x="{places}"{between}{after}>{text}</text>'

    run = r'<text ([^>]*?)x="([\d.]+)"([^>]*?) textLength="[\d.]+"([^>]*)>([^<]*)</text>'
    return re.sub(run, placed, svg)


def save_as_png(svg, folder, target):
    box = re.search(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', svg)
    width, height = (math.ceil(float(side)) for side in box.groups())
    page, shot = folder / "page.html", folder / "shot.png"
    page.write_text(f'<meta charset="utf-8"><body style="margin:0">{svg}', "utf-8")
    options = [
        "--headless",
        "--hide-scrollbars",
        "--virtual-time-budget=2000",  # or the picture may be taken before the window has its size
        "--run-all-compositor-stages-before-draw",  # or a corner may still be blank
        "--disable-lcd-text",
        "--disable-background-networking",
        "--default-background-color=00000000",
        f"--user-data-dir={folder / 'profile'}",
        f"--window-size={width},{height}",
        f"--screenshot={shot}",
    ]
    if os.geteuid() == 0:
        options.append("--no-sandbox")  # Chromium does not start as root otherwise
    subprocess.run(["chromium", *options, page.as_uri()], check=True, capture_output=True)
    subprocess.run(["pngquant", "--force", "--nofs", "--output", target, "128", shot], check=True)


def missing_tools():
    missing = [name for name in ("chromium", "pngquant", "fc-list") if not shutil.which(name)]
    return missing or [font for font in FONTS if not subprocess.check_output(["fc-list", font])]


if __name__ == "__main__":
    if missing := missing_tools():
        sys.exit(f"Not installed: {', '.join(missing)}.\n{__doc__}")
    with (
        patch("retrogate.host.clock.now", lambda: datetime(2026, 8, 3, 1, tzinfo=UTC)),
        patch("retrogate.host.clock.local_zone", lambda: "Asia/Tokyo"),
    ):
        for name, (size, keys) in PICTURES.items():
            with tempfile.TemporaryDirectory() as project, tempfile.TemporaryDirectory() as folder:
                svg = asyncio.run(screenshot(Path(project), size, keys))
                svg = on_the_grid(with_installed_fonts(svg))
                save_as_png(svg, Path(folder), IMAGES / f"{name}.png")
