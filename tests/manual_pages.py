"""Running the commands on a page of the manual, in bash, and comparing what they print.

A `sh` block must succeed. In a `console` block, each command must print what stands under it, where
a line `…` stands for any lines. `UPDATE_GOLDENS=1` replaces output that differs.
"""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from support import REPOSITORY

_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
_VARYING = {
    r"\d{4}-W\d\d": "WEEK",
    r"\w{3} \d{4}-\d\d-\d\d \d\d:\d\d": "TIME",
    rf"\d+(?: {_MONTH})? – \d+ {_MONTH}": "DAYS",
    r"\b[0-9a-f]{8}\b": "ID",
    r"\(sandbox: \w+\)|sandbox here is \w+": "SANDBOX",
    r"(?m) +$": "",
}
_RETRO_AT_A_SET_TIME = """
import datetime, os
from retrogate.cli.main import main
from retrogate.host import clock
clock.now = lambda: datetime.datetime.fromisoformat(os.environ["GIT_AUTHOR_DATE"])
clock.local_zone = lambda: "UTC"
main()
"""


@dataclass
class Step:
    page: Path
    command: str
    shown: str | None = None  # None: a `sh` block


def steps_on(name, start="", end=None):
    """The steps of a page, or of the part between two texts in it."""
    page = REPOSITORY / name
    text = page.read_text("utf-8")
    text = text[text.index(start) : end and text.index(end)]
    steps = []
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", text):
        if language == "sh":
            steps.append(Step(page, block))
        if language == "console":
            commands = re.findall(r"(?m)^\$ ((?:.*\\\n)*.*\n)((?:(?!\$ ).*\n)*)", block)
            steps += [Step(page, command, shown) for command, shown in commands]
    assert steps
    return steps


def follow(steps, folder, now):
    """Take the steps in one shell, in which retro and git believe that it is `now`."""
    script = [
        f'retro() {{ {shlex.join([sys.executable, "-c", _RETRO_AT_A_SET_TIME])} "$@"; }}\n',
    ]
    for step in steps:
        if step.shown is None:
            script.append(f"set -e\n{step.command}test $? = 0\nset +e\n")
        else:
            script.append(step.command)
        script.append("printf '\\0'\n")
    identity = {"NAME": "Sample", "EMAIL": "sample@example.com", "DATE": now.isoformat()}
    environment = os.environ | {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in identity.items()
    }
    done = subprocess.run(
        ["bash", "-c", "".join(script)],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        check=False,
    )
    *outputs, rest = done.stdout.split("\0")
    assert len(outputs) == len(steps), f"{steps[len(outputs)].command}\n{rest}"
    for step, printed in zip(steps, outputs, strict=True):
        if step.shown is not None and not shows(step.shown, printed):
            _differs(step, printed)


def shows(shown, printed):
    parts = re.split(r"(?m)^…\n", _steady(shown))
    return re.fullmatch(r"(?:.*\n)*".join(map(re.escape, parts)), _steady(printed)) is not None


def _steady(output):
    for pattern, name in _VARYING.items():
        output = re.sub(pattern, name, output)
    return output


def _differs(step, printed):
    assert os.environ.get("UPDATE_GOLDENS"), (
        f"{step.page.name} shows:\n$ {step.command}{step.shown}\nbut it printed:\n{printed}"
    )
    text = step.page.read_text("utf-8")
    old, new = (f"$ {step.command}{output}" for output in (step.shown, printed))
    step.page.write_text(text.replace(old, new, 1), "utf-8")
