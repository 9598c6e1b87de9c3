"""How commands scale with the weeks ledger: 1, 520 and 5,200 full-size weeks."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from retrogate.ledgers.rows import row_id
from retrogate.models.week import Week

from timing import RETRO, build_demo, compile_package, medians, peak_megabytes, report

LEDGER = ".retro/ledgers/weeks.jsonl"
REPAIRS = (
    ("add", "gumroad", "keep", "Only 2 of the 21 orders had no known source"),
    ("set", "bluesky.tryNext[7].status", "new"),
    ("set", "devto.summaryJa", "jqの連載は二本目も好調でした。" * 4),
    ("set", "devto.tryNext[4].reference", "test/headings.test.js"),
    ("set", "hashnode.tryNext[5].operation", "Export each cover twice, once for each blog"),
)


def retro(folder, *arguments):
    subprocess.run([RETRO, *arguments], cwd=folder, check=True, capture_output=True)


def full_week(shop, scratch):
    """Repair the demo's draft, and return it with the row that it gives."""
    for repair in REPAIRS:
        retro(shop, "item", *repair)
    (draft,) = (shop / ".retro/drafts").glob("*.yaml")
    recorded = shutil.copytree(shop, scratch / "recorded")
    retro(recorded, "record")
    return draft, json.loads((recorded / LEDGER).read_bytes().splitlines()[-1])


def with_weeks(shop, row, count, folder):
    """A copy of the shop whose ledger holds that many earlier weeks."""
    shutil.copytree(shop, folder)
    week, parents = Week.parse(row["week"]), []
    with (folder / LEDGER).open("w", encoding="utf-8") as file:
        for back in range(count, 0, -1):
            # Weeks are read from 1970 on, so the longest ledger also runs into the future.
            other = week - back if back <= 2600 else week + (back - 2598)
            # Each week needs work of its own, or the draft's would have been counted already.
            states = [f"{back:010}{index:010}" for index, _ in enumerate(row["countedStates"])]
            copy = json.loads(json.dumps(row).replace('"name": "', f'"name": "{back}/'))
            copy |= {"week": str(other), "countedStates": states, "parents": parents}
            parents = [row_id(copy)]
            file.write(json.dumps(copy | {"id": parents[0]}, ensure_ascii=False) + "\n")
    return folder


def commit_anew(folder):
    shutil.rmtree(folder / ".git")
    identity = ["-c", "user.name=Sample shop", "-c", "user.email=shop@example.com"]
    for arguments in (["init"], ["add", "-A"], [*identity, "commit", "-m", "Ten years"]):
        subprocess.run(["git", *arguments], cwd=folder, check=True, capture_output=True)


def one_week_of_many(shops, draft):
    """Commands that are about one week."""
    week = Week.parse(draft.stem)
    commands = {
        "draft": ["draft", str(week)],
        "one week's report": ["report", str(week - 1)],
        "one week's HTML report": ["report", str(week - 1), "--format", "html"],
    }

    def remove_draft(count):
        (shops[count] / ".retro/drafts" / draft.name).unlink(missing_ok=True)

    for name, arguments in commands.items():
        pair = {count: ([RETRO, *arguments], shops[count], 0) for count in (1, 520)}
        times = medians(pair, before=remove_draft)
        report(f"{name} with 520 weeks against 1", times[520], times[1])
        remove_draft(520)
        print(f"  peak memory: {peak_megabytes([RETRO, *arguments], shops[520]):.0f} MB")


def main():
    compile_package()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shop = build_demo(scratch / "shop")
        draft, row = full_week(shop, scratch)
        counts = (1, 520, 5200)
        shops = {count: with_weeks(shop, row, count, scratch / str(count)) for count in counts}
        sizes = {count: (folder / LEDGER).stat().st_size for count, folder in shops.items()}

        def unrecord(count):
            os.truncate(shops[count] / LEDGER, sizes[count])
            shutil.copy(draft, shops[count] / ".retro/drafts")

        for command in ("check", "record"):
            pair = {count: ([RETRO, command], shops[count], 0) for count in (1, 520)}
            times = medians(pair, rounds=7, before=unrecord)
            report(f"{command} with 520 weeks against 1", times[520], times[1])
        for count in counts:
            unrecord(count)
        one_week_of_many(shops, draft)

        unrecord(520)
        names = ("check", "audit", "stats")
        times = medians({name: ([RETRO, name], shops[520], 0) for name in names}, rounds=7)
        for command in names[1:]:
            report(f"{command} with 520 weeks against check", times[command], times["check"])

        for count in (520, 5200):
            commit_anew(shops[count])
        peak = peak_megabytes([RETRO, "verify"], shops[5200])
        print(f"verify with 5,200 weeks ({sizes[5200] / 1e6:.0f} MB): peak {peak:.0f} MB")
        for command in (["verify"], ["audit"], ["stats"], ["report", "--format", "html"]):
            pair = {count: ([RETRO, *command], shops[count], 0) for count in (520, 5200)}
            times = medians(pair, rounds=1)
            report(f"{command[0]} with 5,200 weeks against 520", times[5200], times[520])


if __name__ == "__main__":
    main()
