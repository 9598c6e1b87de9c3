"""What `retro run` costs, what a long ledger of runs costs, and result files in YAML."""

import json
import shutil
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

from timing import RETRO, build_demo, compile_package, medians, peak_megabytes, report

RUNS = 50_000
LEDGER = ".retro/ledgers/runs.jsonl"
RULE = "rules: [{id: scored, why: Sample, files: results/*, schema: {required: [score]}}]"


def with_earlier_runs(demo, folder):
    """A copy in which a run was recorded every half hour, up to a week before the demo's runs."""
    shutil.copytree(demo, folder)
    own = (demo / LEDGER).read_text()
    start, end = map(json.loads, own.splitlines()[:2])
    last = datetime.fromisoformat(start["recordedAt"]) - timedelta(days=7)
    with (folder / LEDGER).open("w") as file:
        for number in range(RUNS):
            at = {"recordedAt": (last - timedelta(minutes=30 * (RUNS - number))).isoformat()}
            run = {"run": f"{number:064x}", "results": {"data/products.json": f"{number}:0"}}
            rows = start | at | {"id": run["run"]}, end | at | run | {"id": f"e{number:063x}"}
            file.writelines(json.dumps(row) + "\n" for row in rows)
        file.write(own)
    return folder


def long_ledger(short, long):
    (draft,) = (short / ".retro/drafts").glob("*.yaml")
    commands = {
        "runs --week": [RETRO, "runs", "--week", draft.stem],
        "draft": [RETRO, "draft", draft.stem],
        "run": [RETRO, "run", "--", "true"],
    }
    check = medians({"check": ([RETRO, "check"], short, 1)})["check"]

    def remove_drafts(_=None):
        for folder in (short, long):
            (folder / ".retro/drafts" / draft.name).unlink(missing_ok=True)

    for name, command in commands.items():
        pair = {"short": (command, short, 0), "long": (command, long, 0)}
        times = medians(pair, before=remove_drafts)
        report(f"{name} with {RUNS} runs against one week's", times["long"], times["short"])
        remove_drafts()
        memory = [peak_megabytes(command, folder) for folder in (long, short)]
        print("  peak memory: {:.0f} MB against {:.0f} MB".format(*memory))
    report("run against check", times["short"], check)


def result_files(scratch):
    records = [
        {
            "task": f"task-{n}",
            "model": "small",
            "score": n / 7919,
            "steps": n % 200,
            "ok": n % 3 > 0,
        }
        for n in range(22_000)
    ]
    blocks = (
        "\n  ".join(f"{key}: {json.dumps(value).strip(chr(34))}" for key, value in record.items())
        for record in records
    )
    texts = {"json": json.dumps(records), "yaml": "".join(f"- {block}\n" for block in blocks)}
    for ending, text in texts.items():
        (scratch / ending / "results").mkdir(parents=True)
        (scratch / ending / ".retro").mkdir()
        (scratch / ending / ".retro/protocol.yaml").write_text(RULE)
        (scratch / ending / f"results/scores.{ending}").write_text(text)
    check = [RETRO, "protocol", "check"]
    times = medians({ending: (check, scratch / ending, 0) for ending in texts}, rounds=5)
    size = len(texts["yaml"]) / 1e6
    report(f"protocol check on {size:.1f} MB of YAML against JSON", times["yaml"], times["json"])


def main():
    compile_package()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        short = build_demo(scratch / "short")
        long_ledger(short, with_earlier_runs(short, scratch / "long"))
        result_files(scratch)


if __name__ == "__main__":
    main()
