"""Timing whole processes against one another, in a clean install."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

RETRO = Path(sys.executable).with_name("retro")


class Command(NamedTuple):
    words: Sequence[str | Path]
    folder: Path
    status: int = 0
    given: bytes = b""  # on standard input
    prepare: Callable[[], object] = lambda: None  # before each run, and not timed

    def seconds(self):
        self.prepare()
        started = time.perf_counter()
        done = subprocess.run(
            self.words, cwd=self.folder, input=self.given, capture_output=True, check=False
        )
        took = time.perf_counter() - started
        assert done.returncode == self.status, (self.words, done.stdout[-500:], done.stderr[-500:])
        return took


class InTurn:
    def __init__(self, *commands):
        self._commands = commands

    def seconds(self):
        return sum(command.seconds() for command in self._commands)


def retro(folder, *arguments):
    return subprocess.check_output([RETRO, *arguments], cwd=folder, stderr=subprocess.PIPE)


def compare(work, ours, theirs, target, rounds):
    """The medians of two commands, run in turn after a warm-up."""
    pairs = [(ours.seconds(), theirs.seconds()) for _ in range(1 + rounds)]
    report(work, *map(statistics.median, zip(*pairs[1:], strict=True)), target)


def report(work, ours, theirs, target):
    verdict = "met" if ours / theirs <= target else "MISSED"
    times = f"{ours * 1000:.1f} ms against {theirs * 1000:.1f} ms"
    print(f"{work:<32}{ours / theirs:6.2f}  target {target:<4}{verdict:<8}{times}", flush=True)
