"""What measures cost: a check with ten of them, and ten over a million rows."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

from timing import RETRO, build_demo, compile_package, medians, report

ROWS = 1_000_000
TERMS = (
    "of: medium = 'bluesky', where: format = 'cta'",
    "of: medium = 'devto', where: format = 'tip'",
    "where: likes > 50",
    "value: sum(usd)",
    "where: medium = 'bluesky', value: sum(usd)",
    "value: median(likes)",
    "of: format = 'cta', value: avg(likes)",
    "value: max(usd)",
    "value: count(DISTINCT format)",
    "where: title LIKE '%7'",
)
POSTS = f"""
SELECT strftime(TIMESTAMP '2024-01-01' + to_seconds(n * 90), '%Y-%m-%dT%H:%M:%SZ') AS postedAt,
  ['bluesky', 'devto', 'hashnode'][n % 3 + 1] AS medium, ['cta', 'tip'][n % 2 + 1] AS format,
  n % 97 AS likes, n % 1000 / 100 AS usd, 'Sample post ' || n AS title
FROM range({ROWS}) AS numbers(n)
"""
BARE = """import duckdb
duckdb.sql('''SELECT date_trunc('week', postedAt::TIMESTAMPTZ)::DATE, count(*),
count(*) FILTER (format = 'cta') FROM '{file}' WHERE medium = 'bluesky' GROUP BY 1''').fetchall()"""
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def with_ten_measures(bare, shop, file):
    shutil.copytree(bare, shop)
    lines = (
        f"m{number}: {{from: {file}, time: postedAt, {terms}}}\n"
        for number, terms in enumerate(TERMS)
    )
    (shop / ".retro/measures.yaml").write_text("".join(lines))
    (shop / ".git/info").mkdir(exist_ok=True)
    (shop / ".git/info/exclude").write_text(file)
    duckdb.sql(f"COPY ({POSTS}) TO '{shop / file}'")
    return shop


def without_measures(shop):
    """The demo with no measure, no promise in its ledger and no citation in its draft."""
    (shop / ".retro/measures.yaml").unlink()
    ledger = shop / ".retro/ledgers/weeks.jsonl"
    ledger.write_text(ledger.read_text().replace('"promises"', '"unread"'))
    (draft,) = (shop / ".retro/drafts").glob("*.yaml")
    draft.write_text(re.sub(r" +measure: .*\n", "", draft.read_text()))
    return shop


def check_cost(bare, scratch):
    shop = with_ten_measures(bare, scratch / "ten", "posts.csv")
    (draft,) = (shop / ".retro/drafts").glob("*.yaml")
    numbers = iter(range(len(TERMS)))

    def cited(item):
        return f"{item[0]}        measure: m{next(numbers)}\n"

    draft.write_text(re.sub(r" +- text: .*\n", cited, draft.read_text(), count=len(TERMS)))
    check = [RETRO, "check"]
    times = medians({"ten": (check, shop, 1), "none": (check, bare, 1)})
    report("check, ten cited measures over unchanged data against none", *times.values())


def counting_cost(bare, scratch, file):
    shop = with_ten_measures(bare, scratch / file, file)
    ours = [RETRO, "measure", "--week", "2025-W10", "--json"]

    def forget(_=None):
        shutil.rmtree(shop / ".retro/local/cache/measures", ignore_errors=True)

    figures = subprocess.run(ours, cwd=shop, check=True, capture_output=True, text=True).stdout
    assert figures.count('"state": "measured"') == len(TERMS), figures
    theirs = [sys.executable, "-c", BARE.format(file=file)]
    times = medians({"ours": (ours, shop, 0), "bare": (theirs, shop, 0)}, 7, forget)
    report(f"ten measures over {ROWS:,} rows of {file} against one bare query", *times.values())
    forget()
    peak = subprocess.check_output([sys.executable, "-c", PEAK, *ours], cwd=shop)
    print(f"  its largest process: {int(peak) >> (20 if sys.platform == 'darwin' else 10)} MB")


def main():
    compile_package()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        bare = without_measures(build_demo(scratch / "demo"))
        check_cost(bare, scratch)
        for file in ("posts.csv", "posts.jsonl", "posts.parquet"):
            counting_cost(bare, scratch, file)


if __name__ == "__main__":
    main()
