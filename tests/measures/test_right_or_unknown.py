"""Awkward exports give the true figure, or say where and why it is unknown."""

import gzip
import io
import json
import os
import random
import re
import sqlite3
from contextlib import closing
from datetime import UTC, date, timedelta
from zoneinfo import ZoneInfo

import duckdb
import openpyxl
import pytest

from retrogate.measures import worker
from retrogate.measures.job import Job
from retrogate.measures.results import request_for
from retrogate.models.measures import Figure, Measure
from retrogate.models.week import Week

WEEK = Week.parse("2026-W52")  # 21 to 27 December
TOKYO = ZoneInfo("Asia/Tokyo")
SALES = {"time": "day", "value": "sum(usd)"}
STOCK = {"value": "sum(usd)"}


@pytest.fixture
def figure(tmp_path, monkeypatch):
    """The week's figure from one file, or from a glob of several. It is counted in this process."""
    folders = iter(range(10**6))

    def count(files, **keys):
        folder = tmp_path / str(next(folders))
        folder.mkdir()
        monkeypatch.chdir(folder)
        files = files if isinstance(files, dict) else {"a.csv": files}
        for age, (name, content) in enumerate(files.items()):
            (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
            os.utime(name, (age * 60, age * 60))
        measure = Measure(source="*" if len(files) > 1 else next(iter(files)), **keys)
        scratch = tmp_path / f"scratch-{folder.name}"
        scratch.mkdir()
        (response,) = worker.responses(
            Job([request_for(measure)], TOKYO.key, str(scratch), 15, 800)
        )
        return Figure.in_week(response.series, measure, WEEK)

    return count


def as_json(value, name="a.json"):
    return {name: json.dumps(value)}


def as_lines(*values):
    return {"a.jsonl": "".join(f"{json.dumps(value)}\n" for value in values)}


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(saved)
    return {"a.xlsx": saved.getvalue()}


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return {"a.db": connection.serialize()}


BLANKS = "id,status,coupon,refunded,qty\n1,,,,\n2,,,,\n3,refunded,X,true,5\n"
OLD = "id,day,usd\n1,2026-12-21,10\n2,2026-12-22,20\n"
NEW = "id,day,usd\n1,2026-12-21,10\n2,2026-12-22,20\n3,2026-12-23,5\n"
POSTS = [{"status": "sent", "likes": 1}, {"status": "sent", "likes": 2}, {"status": "draft"}]
GRAPH = {"data": {"posts": {"edges": [{"node": post} for post in POSTS]}}}
PAGES = ({"data": POSTS[:2], "next": "b"}, {"data": POSTS[2:], "next": None})
# The second is on Monday in Tokyo, if it is UTC or American.
SUNDAY = "{}\n2026-12-22 10:00{},1\n2026-12-27 20:00{},1\n"
SHEET = [["Sales"], [], ["day", "usd"], [date(2026, 12, 21), 10.125], [date(2026, 12, 22), 19.875]]
TABLES = """
CREATE TABLE sales (day TEXT, usd REAL); CREATE TABLE posts (id INTEGER);
INSERT INTO sales VALUES ('2026-12-21', 10.125), ('2026-12-22', 19.875), ('2026-12-23', NULL)"""
IDS = [{"post": {"id": 1234567890123456780 + last}} for last in range(3)]
MONEY = "Amount,Currency,Converted Amount,qty\n10,usd,10,1\n1500,jpy,10,2\n"
ZONES = "day,Time Zone\n2026-12-22 10:00,PST\n2026-12-27 20:00,PST\n"
FEES = "usd,fee\n10,\n20,2\n"
TOTALLED = [{"name": "a", "usd": 10}, {"name": "b", "usd": 20}, {"name": "Total", "usd": 30}]
TOTALLED_SQL = "VALUES ('a', 10), ('b', 20), ('Total', 30)"
NAMED = "day,name,usd\n2026-12-21,a,10\n2026-12-22,b,20\n"
TWO = "name,usd\na,1\nb,5\n"
DAILY = {
    "a.csv": "day,usd\n2026-12-21,10\n2026-12-22,3\n",
    "b.csv": "day,usd\n2026-12-22,20\n2026-12-23,5\n",
}
RENAMED = as_lines({"day": "2026-12-21", "usd": 10}, {"day": "2026-12-22", "amount": 20})
ERRORS = (
    {"name": "AUTHENTICATION_FAILURE", "message": "No", "links": [{"href": "u"}]},
    {"id": "unauthorized", "message": "No"},
    {"code": "rest_forbidden", "message": "No", "data": {"status": 401}},
)
ROUNDED = "id,day,usd\n1.23457E+18,2026-12-21,10\n1.23457E+18,2026-12-22,20\n"
KEYED = SALES | {"key": "id"}


def one_sale(*times):
    return {f"{n}.csv": f"day,name,usd\n{time},a,10\n" for n, time in enumerate(times)}


def sunday(title="day", zone=""):
    return SUNDAY.format(f"{title},usd", zone, zone)


def priced(title, *cells):
    return f"name,{title}\n" + "".join(f'a,"{cell}"\n' for cell in cells)


def page(*days, name="a.json", **paging):
    return as_json({"data": [{"day": f"2026-12-{day}", "usd": 1} for day in days], **paging}, name)


def bought(total, currency, *others):
    titles = ",".join((total, currency, *others))
    return f"{titles}\n18.5,EUR{',7' * len(others)}\n4500,JPY{',7' * len(others)}\n"


MORE = (
    {"has_more": True},
    {"cursor": "3l5"},
    {"nextPageToken": "CAUQ"},
    {"meta": {"next_token": "7140"}},
    {"links": {"next": "https://shop.test/sales?page=2"}},
    {"pageInfo": {"hasNextPage": True}},
    {"page": 1, "total_pages": 3},
)
CURRENCIES = (
    ("Buyer Total", "Buyer Currency"),
    ("Royalty", "Currency"),
    ("totalPrice", "currencyCode"),
    ("Developer Proceeds", "Currency of Proceeds"),
    ("Net", "presentment_currency"),
    ("売上", "決済通貨"),
)
WINDOWS = (
    *((name, "cp932", "①春～夏") for name in ("shift_jis", "Shift-JIS", "windows-31j", "x-sjis")),
    ("latin1", "cp1252", "5 € – sale"),
    ("euc-kr", "cp949", "똠방"),
    ("gb2312", "gbk", "朱镕"),
)
UTC_TITLES = (
    "日時(協定世界時)",
    "日時（世界標準時）",
    "Date (Coordinated Universal Time)",
    "At [+00:00]",
)
PLAIN_TITLES = (
    "日時(日本時間)",
    "Date (Japan Standard Time)",
    "Start Time",
    "Date (Sent)",
    "日時(注文)",
)
ZONED_TITLES = (
    *("Date (India Standard Time)", "日時(太平洋時間)", "Datum (MEZ)", "Fecha (hora de Madrid)"),
    *("Date (New York)", "London Time", "Date (Australian Eastern Time)"),
)

RESTYLED = as_lines({"format": "cta"}, {"style": "cta"}, {"style": "tip"})

TRUE = {
    **{
        f"the yen {cell}": (priced("usd", cell), STOCK, 1200)
        for cell in ("1,200円", "¥1,200", "￥１，２００", "JPY 1,200", "\\1,200", "₩1,200")
    },
    "yen in cp932": (
        priced("usd", "\\1200", "300円").encode("cp932"),
        STOCK | {"encoding": "cp932"},
        1500,
    ),
    "yen in the title": (priced("金額(円)", "1,200", "300"), {"value": 'sum("金額(円)")'}, 1500),
    **{
        f"a Windows file as {name}": (
            f"name,n\n{text},1\n".encode(codec),
            {"encoding": name, "where": f"name = '{text}'"},
            1,
        )
        for name, codec, text in WINDOWS
    },
    **{f"UTC as {title}": (sunday(title), {"time": title}, 1) for title in UTC_TITLES},
    **{f"home time as {title}": (sunday(title), {"time": title}, 2) for title in PLAIN_TITLES},
    "an unknown zone over days": ("At (MEZ),n\n2026-12-22,1\n", {"time": "At (MEZ)"}, 1),
    "an unknown zone over offsets": (sunday("At (MEZ)", "Z"), {"time": "At (MEZ)"}, 1),
    "an unknown zone that is given": (
        sunday("At (MEZ)"),
        {"time": "At (MEZ)", "timezone": "UTC"},
        1,
    ),
    "a page that reaches past the week": (page(27, 26, 20, has_more=True), SALES, 2),
    "a rising page that does": (page(26, 27, 28, cursor="a"), SALES, 2),
    "a last page with a cursor": (page(27, 26, has_more=False, cursor="a"), SALES, 2),
    "a last page with none": (page(27, 26, cursor=None), SALES, 2),
    "a last page with empty cursors": (page(27, 26, cursor={"next": None}), SALES, 2),
    "all the pages": (page(27, 26, cursor="a") | page(25, name="b.json"), SALES, 3),
    "an empty last page": (page(27, 26, cursor="a") | page(name="b.json", cursor="b"), SALES, 2),
    "a row's own cursor": (as_lines({"day": "2026-12-26", "usd": 1, "cursor": "a"}), SALES, 1),
    "a sum in its own currency": (
        "Shop Total,Shop Currency,Buyer Currency\n10,USD,EUR\n20,USD,JPY\n",
        {"value": 'sum("Shop Total")'},
        30,
    ),
    "a sum that names its currency": (bought("n", "Currency", "usd"), STOCK, 14),
    "units have no currency": (
        bought("n", "Currency", "net_units"),
        {"value": "sum(net_units)"},
        14,
    ),
    "concurrency is no currency": ("ms,concurrency\n1,low\n2,high\n", {"value": "sum(ms)"}, 3),
    "a rate is no currency": ("Net,Currency Rate\n1,0.9\n2,0.8\n", {"value": "sum(net)"}, 3),
    "equal sales on two days": (one_sale("2026-12-21", "12/22/2026"), SALES, 20),
    "equal sales on two days of a stock": (one_sale("2026-12-21", "12/22/2026"), STOCK, 20),
    "equal sales at two times": (one_sale("2026-12-21 10:00", "2026-12-21 11:00"), SALES, 20),
    "a respelt day as the key": (
        DAILY | {"b.csv": "day,usd\n12/22/2026,20\n12/23/2026,5\n"},
        SALES | {"key": "day"},
        35,
    ),
    "a blank key that no other file reaches": (
        {"a.csv": OLD, "b.csv": "id,day,usd\n,2026-12-23,5\n"},
        KEYED,
        35,
    ),
    "a key's case varies by row": (as_lines({"usd": 1}, {"USD": 2}), STOCK, 3),
    "an unused key in two cases": (as_lines({"usd": 1, "n": 1, "N": 2}), STOCK, 1),
    "rounded ids that are not used": (ROUNDED, SALES, 30),
    "ids in hexadecimal": ("id\n1e18\n2e18\n", {"value": "count(DISTINCT id)"}, 2),
    "a blank is not refunded": (BLANKS, {"where": "status <> 'refunded'"}, 2),
    "a blank is the empty text": (BLANKS, {"where": "coupon = ''"}, 2),
    "a blank is null too": (BLANKS, {"where": "coupon IS NULL"}, 2),
    "a blank is false": (BLANKS, {"where": "NOT refunded"}, 2),
    "a blank is not true": (BLANKS, {"where": "refunded <> true"}, 2),
    "a blank is in no list": (BLANKS, {"where": "status NOT IN ('refunded', 'lost')"}, 2),
    "a blank is like nothing": (BLANKS, {"where": "lower(status) NOT LIKE 'ref%'"}, 2),
    "a blank is not 5": (BLANKS, {"where": "qty <> 5 AND NOT qty > 1"}, 2),
    "a blank is not counted": (BLANKS, {"value": "count(DISTINCT lower(status))"}, 1),
    "blanks in the last rows": ("id,a,b\n1,x,y\n2,,\nposter,,\n", {"where": "a <> 'x'"}, 2),
    "a blank name is no total": ("status,usd\nrefunded,10\n,10\n,20\n", STOCK, 40),
    "a missing key is not refunded": (as_json(POSTS), {"where": "likes <> 1"}, 2),
    "a blank fee that is said to be 0": (
        "usd,fee\n10,\n20,2\n",
        {"value": "sum(usd - coalesce(fee, 0))"},
        28,
    ),
    "truths are summed": (BLANKS, {"value": "sum(refunded)"}, 1),
    "exports with a key": ({"a.csv": OLD, "b.csv": NEW}, SALES | {"key": "id"}, 35),
    "the newest file wins": (
        {"b.csv": NEW, "a.csv": OLD.replace("22,20", "22,0")},
        SALES | {"key": "id"},
        15,
    ),
    "a key may have several rows": (
        {"a.csv": OLD, "b.csv": NEW + "1,2026-12-21,10\n"},
        SALES | {"key": "id"},
        45,
    ),
    "equal rows of one file": (OLD + "2,2026-12-22,20\n", SALES, 50),
    "two shops on one day": ({"a.csv": OLD, "b.csv": "id,day,usd\n7,2026-12-21,10\n"}, SALES, 40),
    "an overlap in another week": (
        {"a.csv": "id,day,usd\n0,2026-12-01,1\n", "b.csv": OLD + "0,2026-12-01,1\n"},
        SALES,
        30,
    ),
    "an older file lacks the column": (
        {"a.csv": "day,eur\n2026-12-01,1\n", "b.csv": OLD},
        SALES,
        30,
    ),
    "a header in another order": ("qty,usd\n1,10\nusd,qty\n20,2\n", STOCK, 30),
    "a repeated title that is not used": ("x,x,usd\na,b,30\n", STOCK, 30),
    **{
        f"the total {label}": (f"name,usd\na,10\nb,20\n{label},30\n", STOCK, 30)
        for label in ("Total", "Grand Total", "Total:", "TOTAL (2 items)", "**Total**", "合計")
    },
    "a total in JSON": (as_json(TOTALLED), STOCK, 30),
    "a total in lines": (as_lines(*TOTALLED), {}, 2),
    "a total in a database": (
        database(f"CREATE TABLE t (name, usd); INSERT INTO t {TOTALLED_SQL}"),
        STOCK,
        30,
    ),
    "a total in place of a day": (
        as_json([{"day": "2026-12-21", "usd": 30}, {"day": "Total", "usd": 30}]),
        SALES,
        30,
    ),
    "a post about a total": (as_lines({"text": "Totally"}, {"text": "What a total"}), {}, 2),
    "a day that adds up by chance": (DAILY["b.csv"] + "2026-12-24,25\n", SALES, 50),
    "a sale that adds up by chance": (NAMED + "2026-12-23,c,30\n", SALES, 60),
    "a sale with an id is no total": ("id,note,usd\n1,a,10\n2,b,20\n3,,30\n", STOCK, 60),
    "a name that is often blank": (NAMED + "2026-12-23,,30\n2026-12-24,,7\n", SALES, 67),
    "a blank name at the same price": (
        "day,name,usd\n2026-12-21,a,10\n2026-12-22,,10\n2026-12-23,b,5\n",
        SALES,
        25,
    ),
    "a blank name above a total": (NAMED + "2026-12-23,,5\n2026-12-23,Total,35\n", SALES, 35),
    "a revised day with a key": (DAILY, SALES | {"key": "day"}, 35),
    "two shops on the same days": (
        DAILY | {"b.csv": "day,usd\n2026-12-21,1\n2026-12-22,2\n"},
        SALES,
        16,
    ),
    "sales that are split within a day": (
        {"a.csv": NAMED, "b.csv": "day,name,usd\n2026-12-22,c,1\n2026-12-23,a,2\n"},
        SALES,
        33,
    ),
    "both names of a key": (RENAMED, SALES | {"value": "sum(coalesce(usd, amount))"}, 30),
    "a key that is said to be another": (RENAMED, SALES | {"of": "usd IS NOT NULL"}, 10),
    "both names of a condition's key": (RESTYLED, {"where": "coalesce(format, style) = 'cta'"}, 2),
    "a condition's key that is said to be another": (
        RESTYLED,
        {"of": "format IS NOT NULL", "where": "format = 'cta'"},
        1,
    ),
    "a flag on the last row alone": (
        as_lines({"usd": 1, "note": "gift"}, {"usd": 2, "refunded": True}),
        STOCK | {"of": "NOT refunded"},
        1,
    ),
    "a key that comes and goes": (as_lines({"usd": 1}, {"likes": 9}, {"usd": 2}), STOCK, 3),
    "kinds of event": (as_lines({"type": "a", "usd": 1}, {"type": "b", "likes": 9}), STOCK, 1),
    "a word among prices is no header": (TWO + "c,free\nd,2\n", {}, 4),
    "a row below a gap is no footer": (TWO + "\nc,7\n", {}, 3),
    "a free event is no footer": ("event,n,usd\nbought,4,10\ndownloaded,1,\n", {}, 2),
    "an exercise is no footer": (TWO + "Rows,12\n", STOCK, 18),
    "a log of one error": (as_lines({"at": "2026-12-21", **ERRORS[1]}), {}, 1),
    "a total at the top": ("name,usd\nTotal,30\na,10\nb,20\n", STOCK, 30),
    "a total with a day": ("day,name,usd\n2026-12-21,a,30\n2026-12-21,Total,30\n", SALES, 30),
    "a total of a day": ("day,usd\n2026-12-22,30\n2026-12-22 Total,30\n", SALES, 30),
    "a total that counts": ("name,n\na,x\nb,y\nTotal,2\n", {}, 2),
    "a product that starts with Total": ("name,usd\na,10\nTotal Recall,20\n", STOCK, 30),
    "a product that is named Total": (
        "name,usd\na,10\nTotal,20\n",
        STOCK | {"where": "name = 'Total'"},
        20,
    ),
    "a wider grand total": (
        "# ---\n# Report\n# ---\n\nday,usd\n,30,Grand total\n20261221,10\n20261222,20\n",
        SALES,
        30,
    ),
    "a footer with a date": (
        "day,usd\n2026-12-22,1\nExported on 2026-12-27\n",
        {"time": "day"},
        1,
    ),
    "a footer of a stock": ("name,usd\na,1\n\nGenerated by the shop,\n", {}, 1),
    "titles that open as notes do": ("a,b\nUpdated prices,\n#launch,\n# Intro,x\n", {}, 3),
    "a log of messages": (as_lines({"status": "sent", "message": "Hello"}), {}, 1),
    "an order number is no note": ("name,usd\n#1001,10\n#1002,\n", {}, 2),
    "a bad cell in another week": (OLD + "3,2026-12-01,lots\n", SALES, 30),
    "a bad cell that is left out": (OLD + "3,soon,lots\n", SALES | {"of": "id <> 3"}, 30),
    "a wrapper's own status": (
        as_json({"status": "ok", "errors": [], "posts": POSTS}),
        {"where": "status = 'sent'"},
        2,
    ),
    "a drained queue": (as_json({"status": "ok", "posts": []}), {"where": "status = 'ok'"}, 0),
    "one object's own number": (as_json({"usd": 30, "tags": []}), STOCK, 30),
    "an object in each file": (
        as_json({"id": 1, "images": [{"alt": "a"}]}) | as_json({"id": 2}, "b.json"),
        {},
        2,
    ),
    "a nested reply with rows": (
        as_json(GRAPH),
        {"rows": "data.posts.edges", "value": "sum(node.likes)"},
        3,
    ),
    "pages with rows": (as_lines(*PAGES), {"rows": "data"}, 3),
    "lines with parts": (as_lines({"id": 1, "items": POSTS}, {"id": 2, "items": POSTS}), {}, 2),
    "lines that are said to be rows": (as_lines(*PAGES), {"rows": "."}, 2),
    "a list in a row": (
        as_lines({"tags": ["a", "b"]}, {"tags": []}, {"tags": None}),
        {"where": "NOT list_contains(tags, 'a') OR len(tags) = 9"},
        2,
    ),
    "a fraction in JSON": (as_json([{"usd": 1.125}, {"usd": 2}]), STOCK, 3.125),
    "UTC in the title": (sunday("Created date (UTC)"), {"time": "Created date (UTC)"}, 1),
    "UTC in a title that is SQL": (sunday("Date (UTC)"), {"time": "Date (UTC)"}, 1),
    "UTC in the format": (sunday(zone="Z"), SALES | {"time_format": "%Y-%m-%d %H:%MZ"}, 1),
    "a zone in the measure": (sunday(), SALES | {"timezone": "America/Chicago"}, 1),
    "a zone in an expression": (sunday(), {"time": "day || 'Z'"}, 1),
    "a time in two columns": ("a,b\n12/27/2026,8:00 PM\n", {"time": "a || ' ' || b"}, 1),
    **{
        f"the title {title}": (sunday(title), {"time": title}, 1)
        for title in ("utc_time", "CreatedUtc", "Date (UTC) sent", "At (US/Pacific)")
    },
    "a title with the letters of a zone": (sunday("outcome"), {"time": "outcome"}, 2),
    "an offset in the format": (
        sunday(zone="+00:00"),
        SALES | {"time_format": "%Y-%m-%d %H:%M+00:00"},
        1,
    ),
    "a cast keeps the zone": (sunday(zone="Z"), {"time": "day::TIMESTAMP"}, 1),
    "so does epoch time": ("n\n1797969600000\n1798401600000\n", {"time": "epoch_ms(n::INT8)"}, 1),
    "a column of zones that is used": (ZONES, {"time": """day || ' ' || "Time Zone" """}, 1),
    "a column of zones that is overruled": (ZONES, {"time": "day", "timezone": TOKYO.key}, 2),
    "a column of zones that is not needed": (ZONES.replace(":00,", ":00Z,"), {"time": "day"}, 1),
    "one currency of a column": (MONEY, {"value": "sum(amount)", "of": "currency = 'usd'"}, 10),
    "amounts that are converted": (MONEY, {"value": 'sum("Converted Amount")'}, 20),
    "pieces have no currency": (MONEY, {"value": "sum(qty)"}, 3),
    "a cast that may fail": ('n\n9\n"$1,000.00"\n', {"value": "sum(try_cast(n AS REAL))"}, 1009),
    "a footer of two cells": ("n,day\na,2026-12-22\nExported on,2026-12-27\n", {"time": "day"}, 1),
    "a footer of pages": ("name,usd\na,1\nPage 1 of 1,\n", {}, 1),
    "a title with a year is no footer": ("a,b\nUpdated prices for 2027,\nc,d\n", {}, 2),
    "an event is no footer": ("event,day\ndownloaded,2026-12-22\n", {"time": "day"}, 1),
    "a vague name is no total": ("name,usd\na,10\nb,20\nAll access,5\n", STOCK, 35),
    "rows that end in a separator": ("name,usd\na,1,\nb,2,\n", {}, 2),
    "a page in each file": (
        as_json({"data": POSTS, "has_more": True}) | as_json({"data": [{"status": 1}]}, "b.json"),
        {},
        4,
    ),
    "a log of one failure": (as_lines({"post": 1, "error": "timeout"}), {}, 1),
    "no zone at all": (sunday(), SALES, 2),
    "a zone in brackets": (sunday(zone=" (PST)"), SALES, 1),
    "a zone in words": (sunday(zone=" Pacific Time"), SALES, 1),
    "a zone that the measure settles": (
        sunday(zone=" CST"),
        SALES | {"timezone": "Asia/Shanghai"},
        2,
    ),
    "a day has no zone": ("day,usd\n2026-12-21,1\n", SALES | {"timezone": "Pacific/Auckland"}, 1),
    "a date and an hour": ("day,usd\n2026122110,10\n2026122723,20\n2026122800,5\n", SALES, 30),
    "a year of two digits": ("day,usd\n12/21/26,10\n12/22/26,20\n", SALES, 30),
    "an accountant's numbers": ("n,usd\na, $(200.25)\nb, $-  \nc,$300\n", STOCK, 99.75),
    "one currency of two": ("c,usd\na,$10\nb,¥1500\n", STOCK | {"of": "c = 'a'"}, 10),
    "a rate shows the point": ("usd\n0.055\n1.200\n", STOCK, 1.255),
    "sums that cancel": ("usd\n0.1\n0.2\n-0.3\n", STOCK, 0),
    "long ids": (as_json(IDS), {"value": "count(DISTINCT post.id)"}, 3),
    "days are compared as days": (
        "day\n12/30/2025\n1/2/2026\n",
        {"where": "day >= '2026-01-01'"},
        1,
    ),
    "gzip": ({"a.csv.gz": gzip.compress(OLD.encode())}, SALES, 30),
    "gzipped lines": ({"a.jsonl.gz": gzip.compress(b'{"usd": 30}\n')}, STOCK, 30),
    "a workbook": (workbook(Sales=[*SHEET, ["Total", 30]]), SALES, 30),
    "a named sheet": (workbook(Notes=[["a"]], Sales=SHEET), SALES | {"rows": "Sales"}, 30),
    "a named table": (database(TABLES), SALES | {"rows": "sales"}, 30),
    "an empty log that is complete": ({"a.jsonl": ""}, SALES | {"complete": True}, 0),
    "a quiet week inside an export": ("day,usd\n2026-12-01,1\n2027-01-05,1\n", SALES, 0),
}

UNKNOWN = {
    "a point in yen": (priced("usd", "¥1.200"), STOCK, "two ways"),
    "a comma in euros": (priced("usd", "1,659 €"), STOCK, "two ways"),
    "no such encoding": (OLD, {"encoding": "klingon"}, "a.csv", "klingon"),
    **{
        f"a zone as {title}": (sunday(title), {"time": title}, "`timezone`")
        for title in ZONED_TITLES
    },
    **{f"a page with {more}": (page(27, 26, **more), SALES, "one page of more") for more in MORE},
    "a page that ends in the week": (page(28, 26, cursor="a"), SALES, "one page"),
    "a rising page that does": (page(20, 22, cursor="a"), SALES, "one page"),
    "a page in no order": (page(20, 28, 22, 13, cursor="a"), SALES, "one page"),
    "a week beyond a page": (page(29, 28, cursor="a"), SALES | {"complete": True}, "one page"),
    **{
        f"pages without the last, by {keys}": (
            page(28, 27, cursor="a") | page(26, name="b.json", cursor="b"),
            keys,
            "b.json is one page",
        )
        for keys in (SALES, STOCK)
    },
    **{
        f"{total} in {currency}": (bought(total, currency), {"value": f'sum("{total}")'}, currency)
        for total, currency in CURRENCIES
    },
    "a nested currency": (
        as_lines(*({"price": {"value": 1, "currency_code": code}} for code in ("EUR", "JPY"))),
        {"value": "sum(price.value)"},
        "several currencies",
    ),
    **{
        f"a blank in usd - {fee}": (FEES, {"value": f"sum(usd - {fee})"}, "a.csv:2", "coalesce(fee")
        for fee in ("fee", "abs(fee)", "fee / 100", "fee::DOUBLE")
    },
    "a column of currencies": (MONEY, {"value": "sum(amount)"}, "a.csv:2", "Currency", "`of`"),
    "a column of zones": (ZONES, {"time": "day"}, '"Time Zone"', "`timezone`"),
    **{
        f"the sum {label}": (f"name,usd\na,10\nb,20\n{label},30\n", STOCK, "a.csv:4", "total")
        for label in ("All products", "Overall", "-", "2 items")
    },
    "a stale total in JSON": (as_json(TOTALLED[1:]), STOCK, "a.json, row 2", "`of`"),
    "an unlabelled sum in JSON": (as_json([*TOTALLED[:2], {"usd": 30}]), STOCK, "row 3", "total"),
    "a dated sum": (NAMED + "2026-12-27,,30\n", SALES, "a.csv:4", "total", "`of`"),
    "a sum on a compact day": (NAMED.replace("-", "") + "20261227,,30\n", SALES, "a.csv:4"),
    "a dated sum in a stock": (NAMED + "2026-12-27,-,30\n", STOCK, "a.csv:4", "total"),
    "a dated sum that is set apart": (DAILY["b.csv"] + "\n2026-12-27,25\n", SALES, "a.csv:5"),
    "a sum for each day": (
        NAMED + "2026-12-22,,30\n2026-12-23,a,5\n2026-12-23,,5\n2026-12-23,,35\n",
        SALES,
        "a.csv:4",
    ),
    **{
        f"a shared row at {time}": (one_sale("2026-12-22T10:00:23Z", time), SALES, "0.csv and 1.")
        for time in (
            "2026-12-22",
            "12/22/2026 19:00",
            "2026-12-22 10:00:23",
            "2026-12-22T10:00:00Z",
        )
    },
    "a respelt day in a stock": (one_sale("2026-12-22", "22 Dec 2026 9:00"), STOCK, "overlap"),
    **{
        f"the key {key!r} in {keys}": (
            {"a.csv": OLD.replace("\n2,", f"\n{key},"), "b.csv": NEW},
            keys,
            "a.csv:3",
            cause,
        )
        for key, cause in (("", "blank"), ("n/a", "blank"), ("1.23457E+18", "rounded"))
        for keys in (KEYED, STOCK | {"key": "id"})
    },
    "rounded ids": (ROUNDED, {"value": "count(DISTINCT id)"}, "a.csv:2", "column id", "rounded"),
    "a key in two cases": (as_lines({"usd": 1}, {"usd": 1, "USD": 2}), STOCK, "row 2", "twice"),
    "an outer key in two cases": (
        as_lines({"n": {"usd": 1}, "N": {"usd": 2}}),
        {"value": "sum(n.usd)"},
        "a.jsonl, row 1",
        "twice",
    ),
    "a revised day": (DAILY, SALES, "a.csv and b.csv", "`key`"),
    "a renamed key": (RENAMED, SALES, "a.jsonl, row 2", "coalesce(usd, amount)"),
    **{
        f"a renamed key in {part}": (
            RESTYLED,
            {part: "format = 'cta'"},
            "a.jsonl, row 2",
            f"coalesce(format, style) in `{part}`",
        )
        for part in ("of", "where")
    },
    "a key's earlier name": (RENAMED, {"value": "sum(amount)"}, "a.jsonl, row 1", '"usd"'),
    "a renamed inner key": (
        as_lines({"n": {"likes": 1}}, {"n": {"like_count": 2}}),
        {"value": "sum(n.likes)"},
        "n.like_count",
    ),
    **{
        f"the footer {line!r}": (f"{TWO}{line}\n", {}, "a.csv:", "note", "`of`")
        for line in ("---,---", "Exported,2026-12-27", "\nRows,9", "Count,2", "\nShop:,Main 1")
    },
    "a footer of a wider table": (NAMED + "\nAccount,Main\n", {}, "a.csv:5", "note"),
    "a header in other words": (TWO + "Title,Price\nc,3\n", {}, "a.csv:4", "header"),
    "a header in another language": (NAMED + "Tag,Ware,Preis\n", {}, "a.csv:4", "header"),
    **{
        f"the error {number} in {name}": (as_json(error, name), {}, "error message")
        for number, error in enumerate((*ERRORS, {}))
        for name in ("a.json", "a.jsonl")
    },
    "a coded error among lines": (as_lines({"a": 1}, ERRORS[1]), {}, "a.jsonl:2"),
    "a page of sentences": ("You are being redirected.\nPlease wait\n", {}, "a.csv:1", "sentence"),
    "a sum that is set apart": ("usd\n10\n20\n\n30\n", STOCK, "a.csv:5", "total"),
    "a footer in the only column": ("name\na\n(1 rows)\n", {}, "a.csv:3", "note"),
    "an order that changed between exports": (
        {"a.csv": "Order ID,usd,status\n1,10,open\n", "b.csv": "Order ID,usd,status\n1,10,paid\n"},
        STOCK,
        "`key`",
    ),
    "a first page": (as_json({"data": POSTS, "has_more": True}), {}, "one page of more"),
    "an error as the only line": (as_lines({"ok": False, "error": "expired"}), {}, "error message"),
    "an error in a list": (as_json([{"message": "No", "errorCode": "X"}]), {}, "error message"),
    "another error in words": ("Invalid API key\n", {}, "error message"),
    "a part of a page": ("<div>\n<p>Sign in</p>\n", {}, "web page"),
    "a call with no argument": (OLD, {"where": "if()"}, "`where`"),
    "a number without end": ({"a.json": f'[{{"usd": {"9" * 5000}}}]'}, STOCK, "a.json:1"),
    "a blank that may be 0": (BLANKS, {"where": "qty = 0"}, "a.csv:2", "coalesce(qty"),
    "exports that overlap": ({"a.csv": OLD, "b.csv": NEW}, SALES, "a.csv and b.csv", "`key`"),
    "an overlap in another spelling": (
        {"a.csv": "day,usd\n2026-12-21,1200.5\n", "b.csv": 'usd;day\n"1,200.50";12/21/2026\n'},
        SALES,
        "`key`",
    ),
    "a second download": (
        {"a.csv": "day,usd\n2026-12-21,10\n", "a (1).csv": "day,usd\n2026-12-21,12\n"},
        SALES,
        "`key`",
    ),
    "a column of another name": (
        {"a.csv": OLD, "b.csv": "id,day,amount\n3,2026-12-23,5\n"},
        SALES,
        'b.csv has no column "usd"',
    ),
    "a time of another name": ({"a.csv": OLD, "b.csv": "at,usd\n2026-12-23,5\n"}, SALES, "b.csv"),
    "a key of another name": (as_json([{"usd": 1}]) | as_json([{"eur": 2}], "b.json"), STOCK, "b."),
    "two decimal marks": (
        {"a.csv": "n,usd\na,10.00\n", "b.csv": "n;usd\nb;20,00\n"},
        STOCK,
        "`decimal",
    ),
    "a second table": (OLD + "\nid,day,fee\n3,2026-12-23,5\n", SALES, "a.csv:5", "another table"),
    "a total that is stale": ("name,usd\na,10\nb,20\nTotal,25\n", STOCK, "a.csv:4", "`of`"),
    "a total or a product": ("name,usd\na,10\nb,20\nTotal Recall,30\n", STOCK, '"Total Recall"'),
    "sorted lines": ("2026-12-21,10\n2026-12-22,20\nday,usd\n", STOCK, "a.csv:1", "above"),
    "an average": ("name,usd\na,10\nb,20\nAverage,15\n", STOCK, "a.csv:4", "total"),
    "a row of units": ("name,price\n,USD\na,1\nb,2\n", {}, "a.csv:2"),
    "a title as wide as the header": ("Shop,Main\nname,usd\na,1\nb,2\n", {}, "a.csv:2", "header"),
    "a slip in a subquery": (OLD, {"where": "id IN (SELECT di FROM 'a.csv')"}, '"di"'),
    "an unlabelled sum": ("name,usd\na,10\nb,20\n,30\n", STOCK, "a.csv:4", "total"),
    "a line that may be a footer": ("name,usd\na,1\nPrices exclude tax\n", {}, "a.csv:3", "note"),
    "a time with a tail": (OLD + "3,2026-12-22 or so,5\n", SALES, "a.csv:4", "`timeFormat"),
    "a French month": ("day,usd\n22 déc. 2026,1\n", SALES, "a.csv:2", "`timeFormat"),
    "both orders of day and month": ("day,usd\n21/12/2026,1\n12/22/2026,1\n", SALES, "timeFormat"),
    "a year that may be a day": ("day,usd\n21/12/26,1\n", SALES, "timeFormat"),
    "a zone of two meanings": (sunday(zone=" IST"), SALES, "a.csv:2", "`timezone`"),
    "such a zone in the title": (sunday("At (CST)"), {"time": "At (CST)"}, "`timezone`"),
    "a nested reply": (as_json(GRAPH), {}, "`rows: data.posts.edges`"),
    "a page on each line": (as_lines(*PAGES), {}, "a.jsonl:1", "`rows: data`"),
    "two lists": (as_json({"sales": [], "refunds": POSTS}), {}, "`rows: sales`"),
    "rows that lead nowhere": (as_json(GRAPH), {"rows": "posts"}, "data.posts.edges"),
    "an error": (as_json({"error": {"message": "Invalid key"}}), {}, "error message"),
    "a list of errors": (as_json({"errors": [{"message": "No"}], "data": []}), {}, "error message"),
    "an error among lines": (as_lines({"a": 1}, {"message": "Slow down"}), {}, "a.jsonl:2"),
    "an error in words": ("401 Unauthorized\n", {}, "error message"),
    "an error under the name of a table": ('{"error": "expired"}', {}, "not CSV"),
    "a pointer": ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", {}, "LFS"),
    "a login page": ("<!DOCTYPE html>\n<html>\n<body>Sign in\n", {}, "web page"),
    "a conflict": ("n\na\n<<<<<<< HEAD\nb\n=======\nc\n>>>>>>> x\n", {}, "a.csv:3", "conflict"),
    "one title twice": ("usd,usd\n1,2\n", STOCK, "twice", '"usd_1" or "usd_2"'),
    "one key twice": ({"a.json": '[{"usd": 1, "usd": 2}]'}, STOCK, "twice"),
    "no header": ("2026-12-21,10\n2026-12-22,20\n", {}, "a.csv:1", "header"),
    "a file that is cut short": (OLD + "3,2026-12-2", SALES, "a.csv:4", "cut short"),
    "points that may mark thousands": ("usd\n1.200\n950\n2.500\n", STOCK, "a.csv:2", "`decimal"),
    "two currencies": ("usd\n$10\n¥1500\n", STOCK, "a.csv:2", "units"),
    "shortened numbers": ("usd\n9\n1.2K\n3.2K\n", {"value": "max(usd)"}, "a.csv:3", '"1.2K"'),
    "percents and fractions": ("usd\n4.5%\n0.055\n", {"value": "avg(usd)"}, "units"),
    "two numbers in a cell": ("usd\n1 2\n", STOCK, "no number"),
    "a long id as a number": (as_json(IDS), {"where": "post.id = 1234567890123456781"}, "digits"),
    "two sheets": (workbook(Notes=[["a"]], Sales=SHEET), SALES, "Notes, Sales", "`rows`"),
    "a formula with no result": (workbook(A=[["usd"], [1], ["=A2*2"]]), STOCK, "row 3", "=A2*2"),
    "two tables": (database(TABLES), SALES, "sales, posts", "`rows`"),
    "no database": ({"a.db": "usd\n1\n" * 99}, STOCK, "a.db cannot be read"),
    "torn gzip": ({"a.csv.gz": gzip.compress(OLD.encode())[:-9]}, SALES, "a.csv.gz cannot be"),
    "a stale export": ("day,usd\n2026-12-20,1\n", SALES, "ends on 2026-12-20", "`complete"),
    "a later export": ("day,usd\n2026-12-28,1\n", SALES, "begins on 2026-12-28"),
    "a missing export": (
        {"a.csv": "day,usd\n2026-12-20,1\n", "c.csv": "day,usd\n2026-12-28,1\n"},
        SALES,
        "no file that reaches",
    ),
    "a slip in SQL": (OLD, {"where": "usd > > 1"}, "`where` is not one SQL expression"),
    "no such function": (OLD, {"value": "total(usd)"}, "`value` calls total"),
    "the wrong kind of value": (OLD, {"of": "hour(id) = 1"}, "`of` gives hour the wrong kind"),
    "an aggregate in a condition": (OLD, {"where": "sum(usd) > 1"}, "`where` must speak of one"),
    "a time that cannot be computed": (OLD, {"time": "day + 'x' * 2"}, "`time` "),
    "a format that is none": (OLD, SALES | {"time_format": "%Q"}, "time format"),
}


@pytest.mark.parametrize("name", TRUE)
def test_the_figure_is_true(figure, name):
    files, keys, value = TRUE[name]
    found = figure(files, **keys)
    assert found.value == value, found.detail


@pytest.mark.parametrize("name", UNKNOWN)
def test_the_figure_is_unknown_and_says_why(figure, name):
    files, keys, *words = UNKNOWN[name]
    found = figure(files, **keys)
    assert found.value is None
    assert [word for word in words if word not in found.detail] == [], found.detail
    assert "Error" not in found.detail


@pytest.mark.parametrize(
    "name", [name for name in TRUE if re.search("total|footer|UTC|false|column of", name)]
)
def test_a_large_file_is_read_as_a_small_one_is(figure, monkeypatch, name):
    monkeypatch.setattr("retrogate.measures.data_files.LARGE_BYTES", 0)
    test_the_figure_is_true(figure, name)


@pytest.mark.parametrize(
    ("days", "keys", "shown"),
    [
        ((26, 28), {}, "1 (data begins Sat 26 Dec)"),
        ((22, 26), {}, "2 (data begins Tue 22 Dec, ends Sat 26 Dec)"),
        ((21, 28), {}, "1"),
        ((26, 28), {"complete": True}, "1"),
    ],
)
def test_data_that_begins_inside_the_week_says_so(figure, days, keys, shown):
    assert str(figure(page(*days), **SALES, **keys)) == shown


@pytest.mark.parametrize("large", [0, 9])
def test_a_total_in_parquet_is_left_out(figure, tmp_path, monkeypatch, large):
    monkeypatch.setattr("retrogate.measures.data_files.LARGE_ROWS", large)
    duckdb.sql(f"FROM ({TOTALLED_SQL}) t(name, usd)").write_parquet(str(tmp_path / "saved"))
    assert figure({"a.parquet": (tmp_path / "saved").read_bytes()}, **STOCK).value == 30


def test_a_database_is_read_with_its_latest_rows_and_nothing_is_left_beside_it(small):
    small.write(".retro/measures.yaml", "queue: {from: queue.db}")
    with closing(sqlite3.connect(small.root / "queue.db", isolation_level=None)) as connection:
        connection.executescript("PRAGMA journal_mode = wal; CREATE TABLE posts (id)")
        assert small.retro("measure", "--json").json[0]["value"] == 0
        connection.execute("INSERT INTO posts VALUES (1)")
        assert small.retro("measure", "--json").json[0]["value"] == 1
    assert small.retro("measure", "--json").json[0]["value"] == 1
    assert [path.name for path in small.root.glob("queue*")] == ["queue.db"]


TIMES = (
    lambda at: at.isoformat(),
    lambda at: f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
    lambda at: f"{at.astimezone(ZoneInfo('America/Los_Angeles')):%Y-%m-%d %H:%M (%Z)}",
    lambda at: f"{at.astimezone(ZoneInfo('Asia/Kolkata')):%d %b %Y %H:%M %Z}",
    lambda at: f"{at:%m/%d/%y %H:%M}",
    lambda at: f"{at:%d.%m.%Y %H:%M}",
    lambda at: f"{at:%a, %b %d, %Y %I:%M %p}",
    lambda at: f"{at:%Y年%m月%d日 %H:%M}",
    lambda at: f"{at.timestamp() * 1000:.0f}",
)
AMOUNTS = (
    lambda usd: f"{usd:.2f}",
    lambda usd: f"{usd:g}",
    lambda usd: f"${usd:,.2f}" if usd >= 0 else f" $({-usd:,.2f})",
    lambda usd: f"{usd:,.2f} USD".replace(",", " "),
    lambda usd: f"{usd:,.2f}".translate(str.maketrans(",.", ".,")),
    lambda usd: f"{usd:,.2f}".removesuffix(".00").translate(str.maketrans(",.", ".,")),
)


def spelt(chance, sales, spell_time, spell_amount):
    """The sales as one export, with whatever a service or a person may add."""
    titles = chance.sample(["id", "day", "status", "usd"], 4)
    rows = [
        sale | {"day": spell_time(sale["day"]), "usd": spell_amount(sale["usd"])} for sale in sales
    ]
    if chance.random() < 0.5:
        label = chance.choice(["Total", "Grand Total", "Total:", "Sum", "Total sales", ""])
        place = next(title for title in titles if title != "usd")
        total = {"day": chance.choice(["", rows[-1]["day"]]), place: label}
        total["usd"] = spell_amount(sum(sale["usd"] for sale in sales))
        rows.insert(
            chance.choice([0, len(rows)]), {title: total.get(title) or "" for title in titles}
        )
    elif chance.random() < 0.2:
        for row in rows[len(rows) // 2 :]:
            row["amount"] = row.pop("usd")
        return "jsonl", "\n".join(map(json.dumps, rows))
    if chance.random() < 0.3:
        return "json", json.dumps(chance.choice([rows, {"status": "ok", "sales": rows}]))
    lines = [titles, *([row.get(title, "") for title in titles] for row in rows)]
    for extra in (titles, [""] * 4, []):
        if chance.random() < 0.2:
            lines.insert(chance.randrange(1, len(lines) + 1), extra)
    if chance.random() < 0.3:
        lines.insert(0, ["Sales report"])
    if chance.random() < 0.3:
        footers = ["Exported on 2026-12-27", "All prices include tax", "Printed,2026-12-27"]
        lines.append(chance.choice(footers).split(","))
    separator, end = chance.choice(",;\t|"), chance.choice(["\n", "\r\n"])
    text = "".join(separator.join(f'"{cell}"' for cell in line) + end for line in lines)
    return "csv", text.encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))


def test_one_table_in_any_spelling_gives_the_true_figure_or_none(figure):
    seeds, known = int(os.environ.get("RETRO_TEST_SEEDS", "40")), 0
    for seed in range(seeds):
        chance, start = random.Random(seed), WEEK.start(TOKYO) - timedelta(days=2)
        sales = [
            {
                "id": f"s{number}",
                "day": start + timedelta(hours=22 * number, minutes=chance.randrange(600)),
                "status": chance.choice(["paid", "paid", "refunded", ""]),
                "usd": chance.choice([chance.randrange(-200, 3000), chance.randrange(9999) / 4]),
            }
            for number in range(12)
        ]
        cut, shared = chance.randrange(3, 10), chance.choice([0, 0, 2])
        parts = chance.choice([[sales], [sales[:cut], sales[cut - shared :]]])
        spelling, files = (chance.choice(TIMES), chance.choice(AMOUNTS)), {}
        for number, part in enumerate(parts):
            if chance.random() < 0.3:
                spelling = chance.choice(TIMES), chance.choice(AMOUNTS)
            suffix, content = spelt(chance, part, *spelling)
            files[f"{number}.{suffix}"] = content
        keys = {"time": chance.choice(["day", ""]), "key": chance.choice(["id", ""])}
        is_sum = chance.random() < 0.7
        amounts = [
            sale["usd"] if is_sum else 1
            for sale in sales
            if sale["status"] != "refunded"
            and (not keys["time"] or Week.containing(sale["day"].date()) == WEEK)
        ]
        found = figure(files, of="status <> 'refunded'", value="sum(usd)" * is_sum, **keys)
        assert found.value in (sum(amounts), None), (seed, files, keys)
        known += found.value is not None
    assert known > 0.5 * seeds
