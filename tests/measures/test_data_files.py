"""Files as people export them, and what an expression may and may not do."""

import json
import random
import re
import subprocess
import sys
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import duckdb
import pytest

from retrogate.measures import results
from retrogate.models.measures import Measure
from retrogate.models.week import Week

from support import SMALL_POLICY, WEEK

HEADER = ("at", "medium", "format", "usd")
ROWS = (
    ("2024-07-28 23:59:00", "bluesky", "cta", "1"),
    ("2024-07-29 00:00:00", "bluesky", "cta", "1200.5"),
    ("2024-07-31 14:00:00", "bluesky", "tip", "30"),
    ("2024-08-01 09:00:00", "devto", "cta", "7"),
    ("2024-08-04 23:59:00", "bluesky", "cta", "4.25"),
    ("2024-08-05 00:00:00", "bluesky", "cta", "9"),
)
CTA = {"time": "at", "of": "medium = 'bluesky'", "where": "format = 'cta'", "value": "sum(usd)"}
CLEAN = (1204.75, 1234.75, "")
RECORDS = [dict(zip(HEADER, row, strict=True)) | {"usd": float(row[3])} for row in ROWS]


def table(separator=",", end="\n", header=HEADER, at=str, usd=str):
    rows = [header, *((at(row[0]), *row[1:3], usd(row[3])) for row in ROWS)]
    return "".join(separator.join(row) + end for row in rows)


def timed(spell):
    """The table with each time, which is Tokyo's, spelt another way."""
    zone = ZoneInfo("Asia/Tokyo")
    return table("\t", at=lambda text: spell(datetime.fromisoformat(text).replace(tzinfo=zone)))


def figures(project, measures, zone="Asia/Tokyo"):
    project.policy(f"{SMALL_POLICY}timezone: {zone}\n")
    project.write(".retro/measures.yaml", json.dumps(measures))
    listed = project.retro("measure", "--week", WEEK, "--json").json
    return {found["name"]: (found["value"], found["of"], found["detail"]) for found in listed}


def of_files(project, files):
    """Each name's figure. A file is its content, or that with more keys for its measure."""
    measures = {}
    for name, file in files.items():
        content, keys = file if isinstance(file, tuple) else (file, {})
        project.write(f"data/{name}", content)
        measures[name] = {"from": f"data/{name}", **CTA, **keys}
    return figures(project, measures)


def test_exported_tables_give_the_figure_of_a_clean_one(small):
    lines = table().splitlines(keepends=True)
    files = {
        "clean.csv": table(),
        "tabs.tsv": table("\t"),
        "semicolons.csv": table(";"),
        "spaced.csv": table(", "),
        "windows.csv": "\ufeff" + table(end="\r\n"),
        "old-mac.csv": table(end="\r"),
        "mixed-ends.csv": lines[0].replace("\n", "\r\n") + "".join(lines[1:]),
        "excel.txt": table("\t", "\r\n").encode("utf-16"),
        "title.csv": "Posts,,,\nExported,2024-08-05,,\n\n" + table(),
        "hint.csv": "sep=;\n" + table(";"),
        "empty-rows.csv": "\n" + ",,,\n\n".join(lines) + " \n",
        "joined.csv": "".join([*lines[:3], lines[0], *lines[3:]]),
        "trailing.csv": lines[0] + "".join(lines[1:]).replace("\n", ",\n"),
        "capitals.csv": table(header=[f" {name.upper()} " for name in HEADER]),
        "dollars.csv": table(usd=lambda usd: f'"${float(usd):,.2f}"'),
        "german.csv": table(";", usd=lambda usd: usd.replace(".", ",").replace("1200", "1.200")),
        "comma.csv": (table(";", usd=lambda usd: usd.replace(".", ",")), {"decimal": ","}),
        "sjis.csv": (("題名\n" + table()).encode("cp932"), {"encoding": "cp932"}),
        "sales[1].csv": table(),
        "it's.csv": table(),
        "words.csv": (table(header=("Posted At", *HEADER[1:])), {"time": "Posted At"}),
    }
    assert of_files(small, files) == dict.fromkeys(files, CLEAN)


def test_json_and_parquet_give_it_too(small):
    lines = "".join(f"{json.dumps(record)}\n" for record in RECORDS)
    nested = [{"post": record} for record in RECORDS]
    by_path = {key: f"post.{text}" for key, text in CTA.items()} | {"value": "sum(post.usd)"}
    early = json.dumps({"at": "2024-01-01", "usd": 1}) + "\n"
    files = {
        "array.json": json.dumps(RECORDS, indent=1),
        "wrapped.json": json.dumps({"cursor": None, "posts": RECORDS}),
        "marked.json": "\ufeff" + json.dumps(RECORDS),
        "lines.jsonl": lines.replace("\n", "\r\n\r\n"),
        "nested.json": (json.dumps(nested), by_path),
        "late-keys.jsonl": early * 3000 + lines,
    }
    source = small.write("source.csv", table())
    duckdb.sql(f"COPY (FROM '{source}') TO '{source}.parquet'")
    files["typed.parquet"] = source.with_suffix(".csv.parquet").read_bytes()
    assert of_files(small, files) == dict.fromkeys(files, CLEAN)


def test_every_spelling_of_a_time_gives_the_same_week(small):
    spellings = (
        datetime.isoformat,
        lambda moment: f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%S.000Z}",
        lambda moment: f"{moment.astimezone(ZoneInfo('America/New_York')):%Y-%m-%d %H:%M:%S %z}",
        lambda moment: f"{moment.astimezone(ZoneInfo('America/Los_Angeles')):%Y-%m-%d %H:%M %Z}",
        lambda moment: f"{moment.astimezone(UTC):%a, %d %b %Y %H:%M:%S GMT}",
        lambda moment: f"{moment.astimezone(UTC):%a %b %d %H:%M:%S +0000 %Y}",
        lambda moment: f"{moment:%B %d, %Y %I:%M %p}",
        lambda moment: f"{moment:%Y-%m-%d}",
        lambda moment: f"{moment:%Y%m%d}",
        lambda moment: f"{moment:%Y/%m/%d %H:%M}",
        lambda moment: f"{moment:%Y年%m月%d日 %H:%M}",
        lambda moment: f"{moment:%d.%m.%Y %H:%M}",  # the 28th shows which is the day
        lambda moment: f"{moment:%m/%d/%Y}",
        lambda moment: f"{moment.timestamp():.0f}",
        lambda moment: f"{moment.timestamp() * 1000:.0f}",
    )
    files = {f"{number}.tsv": timed(spell) for number, spell in enumerate(spellings)}
    files["told.tsv"] = timed(lambda moment: f"{moment:%d-%m-%y}"), {"timeFormat": "%d-%m-%y"}
    assert of_files(small, files) == dict.fromkeys(files, CLEAN)


def test_what_cannot_be_read_is_unknown_and_says_why(small):
    head = ",".join(HEADER) + "\n"
    causes = {
        "day.csv": (f"{head}01/02/2026,bluesky,cta,1\n", "column at", "timeFormat"),
        "year.csv": (f"{head}01-02-26,bluesky,cta,1\n", "column at", "timeFormat"),
        "comma.csv": (f'{head}2024-07-30,bluesky,cta,"3,5"\n', "column usd", "decimal"),
        "late.csv": (table() + "2024-07-30,a,b,1\n" * 300 + '2024-07-30,a,b,"3,5"\n', "3,5"),
        "point.csv": ("at;medium;format;usd\n2024-07-30;bluesky;cta;1.234\n", "usd", "decimal"),
        "unquoted.csv": (table() + "2024-07-30,bluesky,cta,3,5\n", "unquoted.csv:8", "5 cells"),
        "torn.csv": (table() + '2024-07-30,"blue', "torn.csv:8", "quote"),
        "word.csv": (table() + "2024-07-30,bluesky,cta,lots\n", "usd", '"lots"'),
        "zone.csv": (f"{head}2024-07-30 10:00 CST,bluesky,cta,1\n", "CST"),
        "untimed.csv": (f"{head}soon,bluesky,cta,1\n", "usable time"),
        "latin.csv": ((table() + "2024-07-30,café,cta,1\n").encode("cp1252"), "encoding:"),
        "other.csv": ("at,medium,usd\n2024-07-30,a,1\n", 'no column "format"', "at, medium, usd"),
        "empty.csv": ("", "empty"),
        "empty.jsonl": ("", "empty"),
        "torn.jsonl": (json.dumps(RECORDS[0]) + '\n{"at": ', "torn.jsonl:2"),
        "numbers.json": ("[1, 2]", "objects"),
        "broken.parquet": ("PAR1", "broken.parquet"),
        "book.xlsx": ("PK", "damaged"),
        "book.pdf": ("%PDF", "not CSV"),
    }
    found = of_files(small, {name: content for name, (content, *_) in causes.items()})
    for name, (_, *words) in causes.items():
        value, _, detail = found[name]
        assert value is None, name
        assert all(word in detail for word in words), (name, detail)


def test_rows_with_no_time_are_reported_and_empty_ones_are_not(small):
    content = table() + ",bluesky,cta,5\n,,,\nn/a,bluesky,tip,5\nsoon,devto,cta,5\n"
    remark = "2 rows have no usable time, and are in no week"
    assert of_files(small, {"a.csv": content}) == {"a.csv": (*CLEAN[:2], remark)}


def test_the_process_that_counts_starts_without_pydantic():
    code = "import sys, retrogate.measures.worker; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_values_wholes_stocks_and_globs(small):
    lines = table().splitlines(keepends=True)
    small.write("log/a.csv", "".join(lines[:3]))
    small.write("log/deep/b.csv", "".join([lines[0], *lines[3:]]).replace(",", ";"))
    small.write(
        "stock.csv", "Queue\n\nsku,ready,usd\n007,TRUE,2\n7,FALSE,n/a\n,,\nA1,TRUE,3\nTotal,,5\n"
    )
    small.write("none.json", "[]")
    small.write("ours.csv", "name\nbluesky\n")
    log = {"from": "log/**/*.csv", "time": "at"}
    measures = {
        "count": log,
        "median": log | {"value": "median(usd)", "where": "format = 'cta'"},
        "cents": log | {"value": "round(sum(usd) * 100)", "where": "usd < 10"},
        "ratio": log | {"value": "count_if(format = 'tip') / count(*)"},
        "hour": log | {"where": 'hour("at") = 14'},
        "joined": log | {"where": "medium IN (SELECT name FROM 'ours.csv')"},
        "no-rows": log | {"of": "usd > 9999", "value": "avg(usd)"},
        "bracketed": log | {"value": "(count(*))", "where": "usd < 10 -- small ones"},
        "no-sum": log | {"of": "usd > 9999", "value": "sum(usd)"},
        "code": {"from": "stock.csv", "where": "sku = '007'"},
        "ready": {"from": "stock.csv", "where": "ready", "value": "sum(usd)"},
        "drained": {"from": "none.json", "where": "state = 'ready' AND n > 1"},
        "missing": {"from": "gone.csv"},
    }
    assert figures(small, measures) == {
        "count": (4, None, ""),
        "median": (7, None, ""),
        "cents": (1125, 124175, ""),
        "ratio": (0.25, None, ""),
        "hour": (1, 4, ""),
        "joined": (3, 4, ""),
        "no-rows": (None, None, "no row gives avg(usd) a value"),
        "bracketed": (2, 4, ""),
        "no-sum": (0, None, ""),
        "code": (1, 3, ""),
        "ready": (5, 5, ""),
        "drained": (0, 0, ""),
        "missing": (None, None, "no file matches gone.csv"),
    }
    small.write("ours.csv", "name\ndevto\n")
    small.write("gone.csv", "a\n1\n")
    small.write("log/c.csv", lines[0] + lines[3].replace("14:00", "15:00"))
    again = figures(small, measures)
    assert [again[name][0] for name in ("joined", "missing", "count")] == [1, 1, 5]


@pytest.mark.parametrize("zone", ["America/New_York", "Asia/Kathmandu", "Pacific/Auckland"])
def test_weeks_agree_with_the_calendar_across_summer_time_and_new_year(small, zone):
    chance, start = random.Random(zone), datetime(2020, 9, 1, tzinfo=UTC)
    moments = [start + timedelta(minutes=chance.randrange(330_000)) for _ in range(5000)]
    spellings = (datetime.isoformat, lambda moment: f"{moment.timestamp():.0f}")
    small.write("a.csv", "at\n" + "".join(f"{chance.choice(spellings)(at)}\n" for at in moments))
    measure = Measure(source="a.csv", time="at")
    small.policy(f"timezone: {zone}")
    weeks = results.series_of(small.workspace, small.operator.facts(), [measure])[measure].weeks
    days = (moment.astimezone(ZoneInfo(zone)).date() for moment in moments)
    expected = Counter(str(Week.containing(day)) for day in days)
    assert {week: totals.value for week, totals in weeks.items()} == expected


def test_an_expression_reads_only_the_project_and_changes_nothing(small):
    outside = small.root.parent / "outside.csv"
    outside.write_text("a\n1\n")
    small.write("a.csv", table())
    small.write("duckdb.py", "raise SystemExit('the project counted for itself')")
    (small.root / "link.csv").symlink_to(outside)
    values = (
        f"(SELECT count(*) FROM '{outside}') + count(*)",
        "(SELECT count(*) FROM read_csv('../' || 'outside.csv')) + count(*)",
        "(SELECT count(*) FROM 'link.csv') + count(*)",
        "(SELECT count(*) FROM read_text('a.csv')) + count(*)",
        "count(*); COPY (SELECT 1) TO 'a.csv'",
        "count(*)) FROM 'a.csv'; INSTALL httpfs; SELECT (1",
        "count(*) FROM 'a.csv'",
        "count(*), 2",
        "count(*) * random()",
        "42",
        "usd",
    )
    measures = {value: {"from": "a.csv", "value": value} for value in values}
    measures |= {
        source: {"from": source} for source in ("link.csv", "../outside.csv", str(outside))
    }
    found = figures(small, measures | {"sound": {"from": "a.csv"}})
    assert found.pop("sound") == (6, None, "")
    assert all(value is None and detail for value, _, detail in found.values()), found
    assert len(found) == len(measures)
    assert (small.root / "a.csv").read_text() == table()


@pytest.mark.parametrize(
    ("limit", "size", "where", "cause"),
    [
        ("SECONDS", 2, "(SELECT sum(hash(n)) FROM range(1000000000000) t(n)) > 0", "2 seconds"),
        ("MEGABYTES", 200, "len(repeat(medium, 60000000)) > 0", "(?i)memory|allocat"),
    ],
)
def test_a_measure_past_a_limit_is_unknown_and_spares_the_rest(
    small, monkeypatch, limit, size, where, cause
):
    monkeypatch.setattr(results, limit, size)
    small.write("a.csv", table())
    found = figures(small, {"huge": {"from": "a.csv", "where": where}, "sound": {"from": "a.csv"}})
    assert found["sound"] == (6, None, "")
    assert found["huge"][0] is None
    assert re.search(cause, found["huge"][2])
