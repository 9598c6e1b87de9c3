"""The hook at the end of a turn, in the sample year with its 2,000 cases in force.

To use a year that is already built: `python benchmarks/turn.py FOLDER`.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from year import sample_year_beside

from timing import RETRO, Command, InTurn, compare


def time_turns(year, scratch, rounds):
    shop = shutil.copytree(year, scratch / "shop")
    event = json.dumps({"hook_event_name": "Stop", "cwd": str(shop)}).encode()
    ending = Command([RETRO, "hook", "agent"], shop, given=event)
    check = Command([RETRO, "check"], shop)
    compare("a turn that changed nothing", ending, check, 0.3, 3 * rounds)

    gates = min(shop.glob("lib/devto-*.js"))
    sound = gates.read_text()

    def mend_and_break():
        gates.write_text(sound)
        ending.seconds()
        gates.write_text(sound.replace("value === undefined", "value !== undefined", 1))

    held = ending._replace(status=2, prepare=mend_and_break)
    own_run = Command(["node", "--test", f"test/{gates.stem}.test.js"], shop, status=1)
    compare("a turn that broke a gate", held, InTurn(check, check, own_run), 1.0, rounds)


def turn(demo, scratch, rounds):
    time_turns(sample_year_beside(demo), scratch, rounds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        time_turns(Path(sys.argv[1]), Path(folder), rounds=3)
