"""Commands about one week, with ten years of weeks and runs against one week's."""

import hashlib
import json
import os
import shutil
from datetime import date, datetime, timedelta

from timing import RETRO, Command, compare, retro

WEEKS, RUNS, MOST_MEGABYTES = 520, 5000, 150
WEEKS_LEDGER, RUNS_LEDGER = ".retro/ledgers/weeks.jsonl", ".retro/ledgers/runs.jsonl"
REPAIRS = (
    ("add", "gumroad", "keep", "Only 2 of the 21 orders had no known source"),
    ("set", "bluesky.tryNext[7].status", "new"),
    ("set", "bluesky.problem[4].repeats", ""),  # the week that it names is not among the copies
    ("set", "devto.summaryJa", "jqの連載は二本目も好調でした。" * 4),
    ("set", "devto.tryNext[4].reference", "test/headings.test.js"),
    ("set", "hashnode.tryNext[5].operation", "Export each cover twice, once for each blog"),
)


def weeks_before(week, count):
    return f"{date.fromisoformat(f'{week}-1') - timedelta(weeks=count):%G-W%V}"


def write_weeks(shop, row, count):
    """In place of its own: so many copies of a full week's row."""
    parents = []
    with (shop / WEEKS_LEDGER).open("w", encoding="utf-8") as file:
        for back in range(count, 0, -1):
            # Each week needs work of its own, or the draft's would have been counted already.
            states = [f"{back:010}{index:010}" for index in range(len(row["countedStates"]))]
            copy = json.loads(json.dumps(row).replace('"name": "', f'"name": "{back}/'))
            week = weeks_before(row["week"], back)
            copy |= {"week": week, "countedStates": states, "parents": parents}
            parents = [hashlib.sha256(week.encode()).hexdigest()]
            print(json.dumps(copy | {"id": parents[0]}, ensure_ascii=False), file=file)


def add_earlier_runs(shop):
    own = (shop / RUNS_LEDGER).read_text()
    start, end = map(json.loads, own.splitlines()[:2])
    last = datetime.fromisoformat(start["recordedAt"]) - timedelta(weeks=1)
    with (shop / RUNS_LEDGER).open("w") as file:
        for back in range(RUNS, 0, -1):
            at = {"recordedAt": (last - timedelta(weeks=WEEKS) * back / RUNS).isoformat()}
            print(json.dumps(start | at | {"id": f"{back:064x}"}), file=file)
            print(json.dumps(end | at | {"run": f"{back:064x}", "id": f"e{back:063x}"}), file=file)
        file.write(own)


def commands_in(shop, draft):
    size, own_draft = (shop / WEEKS_LEDGER).stat().st_size, shop / ".retro/drafts" / draft.name

    def with_draft():
        os.truncate(shop / WEEKS_LEDGER, size)
        shutil.copy(draft, own_draft)

    def without_draft():
        with_draft()
        own_draft.unlink()

    return {
        "check": Command([RETRO, "check"], shop, prepare=with_draft),
        "draft": Command([RETRO, "draft", draft.stem], shop, prepare=without_draft),
        "record": Command([RETRO, "record"], shop, prepare=with_draft),
        "report": Command([RETRO, "report", weeks_before(draft.stem, 1)], shop, prepare=with_draft),
    }


def ten_years(demo, scratch, rounds):
    short = shutil.copytree(demo, scratch / "short")
    for repair in REPAIRS:
        retro(short, "item", *repair)
    (draft,) = (short / ".retro/drafts").glob("*.yaml")
    draft = scratch / shutil.copy(draft, scratch)
    retro(short, "record")  # its proofs stay on record, so no timed run starts a test
    row = json.loads((short / WEEKS_LEDGER).read_bytes().splitlines()[-1])
    long = shutil.copytree(short, scratch / "long")
    write_weeks(short, row, 1)
    write_weeks(long, row, WEEKS)
    add_earlier_runs(long)
    of_one_week = commands_in(short, draft)
    for age, shop in (("one week", short), ("ten years", long)):
        check = commands_in(shop, draft)["check"]
        compare(f"status, {age}", check._replace(words=[RETRO, "status"]), check, 1.5, rounds)
    for name, command in commands_in(long, draft).items():
        compare(f"{name}, ten years", command, of_one_week[name], 2, rounds)
        peak = command.peak_megabytes()
        verdict = "met" if peak < MOST_MEGABYTES else "MISSED"
        print(f"{'  peak memory, MB':<32}{peak:6.0f}  target {MOST_MEGABYTES:<4}{verdict}")
