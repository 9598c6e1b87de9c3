"""How fast the UI starts and answers, as ratios to bare Textual, in a real pseudo-terminal."""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

import pexpect

from retrogate.documents.yaml_reader import read_document
from retrogate.documents.yaml_writer import dump_yaml

from timing import RETRO, build_demo, compile_package

ROUNDS = 7
KEYS = "あいうえおかきくけこ"  # the demo's short summary has room for ten more
BARE_APP = """
from textual.app import App
from textual.widgets import {widget}
class Bare(App):
    def compose(self):
        yield {widget}({text})
Bare().run()
"""


class Terminal:
    def __init__(self, command, ready):
        started = time.perf_counter()
        environment = os.environ | {"TERM": "xterm-256color"}
        self.child = pexpect.spawn(
            command[0], command[1:], dimensions=(48, 160), env=environment, timeout=60
        )
        self.child.delaybeforesend = self.child.delayafterread = None
        self.child.expect_exact(ready.encode())
        self.start_up = time.perf_counter() - started

    def idle(self, seconds):
        self.child.expect(pexpect.TIMEOUT, timeout=seconds)
        self.child.buffer = b""

    def answer_time(self, key, shown, pause):
        self.idle(pause)
        started = time.perf_counter()
        self.child.send(key.encode())
        self.child.expect_exact(shown.encode())
        return time.perf_counter() - started

    def close(self):
        """End it, and return its peak memory in MB where the system tells."""
        status = Path(f"/proc/{self.child.pid}/status")
        lines = status.read_text().splitlines() if status.exists() else []
        peak = [int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")]
        self.child.terminate(force=True)
        return peak[0] if peak else float("nan")


def pauses():
    """From a fast typist's to one long enough for the autosave to start."""
    return (0.08 + 0.05 * index for index in range(len(KEYS)))


def measure_bare():
    empty = Terminal(
        [sys.executable, "-c", BARE_APP.format(widget="Static", text="'ready'")], "ready"
    )
    empty.close()
    field = BARE_APP.format(widget="Input", text="placeholder='ready'")
    lone = Terminal([sys.executable, "-c", field], "eady")
    lone.idle(1)
    echoes = [lone.answer_time(key, key, pause) for key, pause in zip(KEYS, pauses(), strict=True)]
    lone.close()
    return empty.start_up, echoes


def measure_retro(shop, scratch):
    copy = shutil.copytree(shop, Path(tempfile.mkdtemp(dir=scratch)) / "shop")
    app = Terminal([RETRO, "-C", str(copy)], "summary 48/60")
    app.child.send(b"3\r")
    app.child.expect_exact(b"next field")
    app.idle(1)
    answers = [
        app.answer_time(key, f"summary {49 + index}/60", pause)
        for index, (key, pause) in enumerate(zip(KEYS, pauses(), strict=True))
    ]
    app.child.send(b"\x1b")
    app.idle(2)
    reader = app.answer_time("v", "page on", pause=0.5)
    return app.start_up, answers, app.close(), reader


def tenfold(shop, scratch):
    large = shutil.copytree(shop, scratch / "large")
    (path,) = (large / ".retro/drafts").glob("*.yaml")
    root = read_document("", path.read_bytes()).root
    for name, medium in root.fields["media"].fields.items():
        for section in ("keep", "problem", "tryNext"):
            items = [
                item.set(("text",), f"{item.text_at(('text',))} ({copy})")
                for copy in range(10)
                for item in medium.items_at((section,))
            ]
            root = root.set(("media", name, section), [item.plain() for item in items])
    path.write_text(dump_yaml(root), "utf-8")
    return large


def main():
    compile_package()
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        shop = build_demo(scratch / "shop")
        shops = {"demo week": shop, "ten times the size": tenfold(shop, scratch)}
        bare, ours = [], {name: [] for name in shops}
        for _ in range(ROUNDS):
            bare.append(measure_bare())
            for name, path in shops.items():
                ours[name].append(measure_retro(path, scratch))
    start = statistics.median(run[0] for run in bare)
    echo = statistics.median(time for run in bare for time in run[1])
    print(f"bare Textual: first frame {start * 1000:.0f} ms, echo {echo * 1000:.1f} ms")
    for name, runs in ours.items():
        keys = [time for run in runs for time in run[1]]
        first_frame = statistics.median(run[0] for run in runs)
        print(
            f"{name}: first frame {first_frame / start:.2f}x, "
            f"key to counter {statistics.median(keys) / echo:.2f}x "
            f"(90th percentile {statistics.quantiles(keys, n=10)[-1] / echo:.2f}x), "
            f"reader opens {statistics.median(run[3] for run in runs) / echo:.2f}x, "
            f"peak {max(run[2] for run in runs):.0f} MB"
        )


if __name__ == "__main__":
    main()
