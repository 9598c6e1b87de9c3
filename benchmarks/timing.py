"""Timing whole processes against one another."""

import compileall
import os
import re
import statistics
import subprocess
import sys
import time
from pathlib import Path

import retrogate

RETRO = str(Path(sys.executable).with_name("retro"))
ROUNDS = 15


def compile_package():
    """An install compiles the package; a checkout may not have been."""
    compileall.compile_dir(
        Path(retrogate.__file__).parent, quiet=2, rx=re.compile(r"/\.(venv|demo)")
    )


def build_demo(folder):
    subprocess.run([RETRO, "demo", folder, "--no-open"], check=True, capture_output=True)
    return folder


def medians(commands, rounds=ROUNDS, before=None):
    """Seconds for each named `(command, folder, expected status)`, in turn, after a warm-up."""
    times = {name: [] for name in commands}
    for _ in range(rounds + 1):
        for name, (command, folder, status) in commands.items():
            if before:
                before(name)
            started = time.perf_counter()
            done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
            times[name].append(time.perf_counter() - started)
            assert done.returncode == status, (name, done.stdout[-500:], done.stderr[-500:])
    return {name: statistics.median(runs[1:]) for name, runs in times.items()}


def peak_megabytes(command, folder):
    """Measure it early: a child's peak starts from this process's own."""
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        peak = os.wait4(process.pid, 0)[2].ru_maxrss
    return peak / (1024**2 if sys.platform == "darwin" else 1024)


def report(what, ours, theirs):
    print(f"{what}: {ours / theirs:.2f}x ({ours * 1000:.0f} ms against {theirs * 1000:.0f} ms)")
