"""How soon the app draws and answers, against bare Textual, in a pseudo-terminal."""

import os
import shutil
import signal
import statistics
import sys
import time
from contextlib import closing

import pexpect

from timing import RETRO, report

KEYS = "あいうえおかきくけこ"  # the demo's short summary has room for ten more
PAUSES = [0.08 + 0.05 * index for index in range(len(KEYS))]  # the longest let the autosave start
BARE_APP = """
from textual.app import App
from textual.widgets import {widget}
class Bare(App):
    def compose(self):
        yield {widget}({arguments})
Bare().run()
"""


class Terminal:
    def __init__(self, command, ready):
        started = time.perf_counter()
        variables = os.environ | {"TERM": "xterm-256color"}
        self.child = pexpect.spawn(command[0], command[1:], dimensions=(48, 160), env=variables)
        self.child.delaybeforesend = self.child.delayafterread = None
        self.child.expect_exact(ready.encode())
        self.first_frame = time.perf_counter() - started

    def idle(self, seconds):
        self.child.expect(pexpect.TIMEOUT, timeout=seconds)
        self.child.buffer = b""

    def type_keys(self, answers):
        """Seconds from each key to its answer on the screen."""
        self.idle(1)
        for key, answer, pause in zip(KEYS, answers, PAUSES, strict=True):
            self.idle(pause)
            started = time.perf_counter()
            self.child.send(key.encode())
            self.child.expect_exact(answer.encode())
            yield time.perf_counter() - started

    def close(self):
        self.child.kill(signal.SIGKILL)
        self.child.wait()  # `close` alone gives up after a fraction of a second
        self.child.close()


def bare(widget, arguments, ready):
    program = BARE_APP.format(widget=widget, arguments=arguments)
    return closing(Terminal([sys.executable, "-c", program], ready))


def app(demo, scratch, rounds):
    frames, bare_frames, keys, echoes = [], [], [], []
    for number in range(rounds):
        with bare("Static", "'ready'", "ready") as terminal:
            bare_frames.append(terminal.first_frame)
        with bare("Input", "placeholder='ready'", "eady") as terminal:  # the cursor covers the r
            echoes += terminal.type_keys(KEYS)
        shop = shutil.copytree(demo, scratch / str(number))
        with closing(Terminal([str(RETRO), "-C", str(shop)], "summary 48/60")) as terminal:
            frames.append(terminal.first_frame)
            terminal.child.send(b"3\r")
            terminal.child.expect_exact(b"next field")
            keys += terminal.type_keys(f"summary {49 + index}/60" for index in range(len(KEYS)))
    report("first frame", statistics.median(frames), statistics.median(bare_frames), 2.8)
    slow_key = statistics.quantiles(keys, n=10, method="inclusive")[-1]
    report("a key, 90th percentile", slow_key, statistics.median(echoes), 7)
