"""What `retro run` costs, against `retro check` and with a long ledger."""

import json
import shutil
import tempfile
from pathlib import Path

from timing import RETRO, build_demo, compile_package, medians, report

RUNS = 100_000


def main():
    compile_package()
    with tempfile.TemporaryDirectory() as scratch:
        empty = build_demo(Path(scratch) / "empty")
        full = shutil.copytree(empty, Path(scratch) / "full")
        ledger = Path(".retro/ledgers/runs.jsonl")
        start, end = map(json.loads, (empty / ledger).read_text().splitlines()[:2])
        with (full / ledger).open("w") as file:
            for number in range(RUNS):
                rows = start | {"id": f"{number:064x}"}, end | {"run": f"{number:064x}"}
                file.writelines(json.dumps(row) + "\n" for row in rows)
        (empty / ledger).unlink()
        run = [RETRO, "run", "--", "true"]
        times = medians(
            {
                "check": ([RETRO, "check"], empty, 1),
                "empty": (run, empty, 0),
                "full": (run, full, 0),
            }
        )
    report("run against check", times["empty"], times["check"])
    report(f"run with {RUNS} runs against none", times["full"], times["empty"])


if __name__ == "__main__":
    main()
