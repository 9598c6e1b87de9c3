import os
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from retrogate.models.draft import Exchange, Try
from retrogate.reports.week_reading import field_lines

from support import MIDWEEK, PREVIOUS_WEEK, REASON, WEEK, a_try, cites, small_week

HOSTILE = [
    "<script>document.title='run'</script><img src=x onerror=alert(1)></details>",
    "[link](https://example.com) ![image](x) www.example.com **bold** `code` a|b &amp; {{ 7*7 }}",
    "# Heading",
    "1. A list\n\n---\n> quote",
]


@pytest.fixture
def shop(small):
    small.record(small_week(PREVIOUS_WEEK, keep=["Only in the superseded row"]))
    small.record(small_week(PREVIOUS_WEEK), "--supersede", f"{REASON} {HOSTILE[0]}")
    small.write("package.json", "{")
    tries = [
        a_try("a"),
        a_try("b", status="existing"),
        a_try("c", "cli", "lint"),
        a_try("d", "one-off", None, "existing"),
    ]
    assert (
        small.record(small_week(keep=HOSTILE, summaryJa=" ".join(HOSTILE), tryNext=tries)).status
        == 0
    )
    return small


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


def test_each_figure_has_its_denominator(shop):
    stats = shop.retro("stats", "--json").json
    assert [
        (entry["keep"], entry["newTry"], entry["try"], entry["floors"]["keep"])
        for entry in stats["weeks"]
    ] == [(1, 1, 1, 1), (4, 2, 4, 1)]
    assert stats["citations"][0] == {"reference": "commit-gate test/links.test.js", "count": 3}
    figures = {entry["label"]: (entry["count"], entry["of"]) for entry in stats["figures"]}
    assert figures == {
        "commit-gate": (0, 0),  # useful, of those that were watched
        "cli": (0, 0),
        "Keep": (1, 2),
        "Problem": (2, 2),
        "new Try": (1, 2),
        "distinct": (2, 4),
        "cited only once": (1, 2),
        "owner-decision": (0, 5),
        "one-off": (1, 5),
        "new": (3, 5),
        "existing": (2, 5),
        "verified": (0, 5),
        "test not confirmed": (1, 5),
        "proved": (0, 3),
        "passes without work": (0, 3),
        "prose or unused code": (0, 3),
        "unknown or not run": (2, 3),
        "no test": (1, 3),
        "unverified": (3, 5),
        "nothing to verify": (1, 5),
    }


def test_weeks_are_counted_against_the_floor_then_in_force(demo):
    assert [entry["floors"]["newTry"] for entry in demo.retro("stats", "--json").json["weeks"]] == [
        8,
        12,
        16,
    ]


def test_each_week_is_there_once_with_its_earlier_rows_folded(shop):
    out = shop.retro("report").out
    assert out.count(small_week(PREVIOUS_WEEK)["media"]["bluesky"]["problem"][0]["text"]) == 1
    assert "Only in the superseded" not in out
    assert f"superseded: {REASON}" in out
    assert "superseded" not in shop.retro("report", WEEK).out


def test_users_text_stays_text_in_markdown(shop):
    page = Page(MarkdownIt("gfm-like").render(shop.retro("report", "--format", "md").out))
    ours = "h1 h2 h3 p ul ol li strong pre code table thead tbody tr th td details summary"
    assert page.tags <= set(ours.split())
    assert [text for text in HOSTILE if text.replace("\n", " ") not in page.text] == []


@pytest.mark.parametrize("options", [(), ("--format", "md"), ("--format", "html"), ("--json",)])
def test_an_empty_ledger_has_a_report(small, options):
    assert small.retro("report", *options).status == 0


def test_a_report_is_never_written_over_the_workspace(shop):
    before = shop.files()
    assert shop.retro("report", "--format", "md", "-o", shop.ledger()).status == 2
    assert shop.files() == before


BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
PROBE = """<script>onload = () => document.title = [
  getComputedStyle(document.body).backgroundColor,
  [...document.querySelectorAll('svg rect')].filter(bar => bar.getBBox().height > 1).length,
  [...document.querySelectorAll('details')].every(fold => !fold.open && (fold.open = true)),
  (document.body.style.width = '360px', document.body.scrollWidth),
].join(' | ')</script>"""


@pytest.mark.skipif(not BROWSER, reason="needs Chromium")
@pytest.mark.parametrize(
    ("scheme", "background"),
    [(1, "rgb(251, 250, 247)"), (0, "rgb(20, 23, 29)")],
    ids=["light", "dark"],
)
def test_the_page_in_a_real_browser(shop, tmp_path, scheme, background):
    page = tmp_path / "report.html"
    shop.write(".retro/measures.yaml", "orders: {from: orders.csv, time: day}")
    shop.write("orders.csv", "day\n2024-07-31\n")
    shop.retro("report", "-o", page)
    html = page.read_text()
    assert not re.search(r'<\w[^>]*\b(src|href)="(?!#)|url\(|@import', html)
    # The page's own policy would stop the probe, and must not be what stops users' text either.
    page.write_text(re.sub("<meta http-equiv[^>]*>", lambda _: PROBE, html))
    flags = [
        "--headless",
        "--disable-gpu",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--disable-quic",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ]
    flags += [
        f"--user-data-dir={tmp_path}/profile",
        f"--blink-settings=preferredColorScheme={scheme}",
        "--window-size=500,800",
    ]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    dom = subprocess.run(
        [BROWSER, *flags, "--dump-dom", page.as_uri()],
        capture_output=True,
        text=True,
        check=True,
        timeout=120,
    ).stdout
    assert f"<title>{background} | 2 | true | 360</title>" in dom
    shown = Page(dom.replace(PROBE, ""))
    assert shown.tags & {"script", "img"} == set()
    assert [text for text in HOSTILE if text not in shown.text] == []


def test_one_weeks_report_leads_with_the_brief_and_folds_each_try_out_to_its_code(repo):
    code = "test('fences', () => {\n  assert.equal(render('```<b>'), '</details><script>');\n});\n"
    repo.commit(MIDWEEK, {"test/new.test.js": code})
    assert repo.record(small_week(tryNext=[cites("test/new.test.js")])).status == 0
    html, markdown = (repo.retro("report", WEEK, "--format", name).out for name in ("html", "md"))
    for page in (Page(html), Page(MarkdownIt().enable("table").render(markdown))):
        order = [page.text.index(text) for text in ("How did it go", "worry me", "Habit 0")]
        assert order == sorted(order)
        assert "assert.equal(render('```<b>'), '</details><script>');" in page.text
        assert "test/new.test.js:1" in page.text
        assert page.tags & {"details", "pre", "script", "b"} == {"details", "pre"}


def test_a_new_field_of_a_try_is_laid_out_with_no_further_change():
    class WiderTry(Try, frozen=True):
        owners: list[str] = []
        earlier_notes: list[Exchange] = []

    new = {"owners": ["agent", "CI"], "earlier_notes": [Exchange(reply="Done")]}
    item = WiderTry(text="Check links", operation="Daily", remarks=["# x"], **new)
    lines = ["".join(text for text, _ in line) for line in field_lines(item)]
    assert lines == ["operation: Daily", "owners: agent, CI", "reply: Done"]


@pytest.mark.parametrize(
    "command",
    [["show"], ["report"], ["report", "--format", "md"], ["report", "--format", "html"]],
    ids=" ".join,
)
def test_every_view_of_a_week_has_its_fields_and_its_count_of_proofs(shop, command):
    printed = shop.retro(*command, str(WEEK)).out
    if "html" in command:
        printed = Page(printed).text
    assert f"operation: {a_try('a')['operation']}" in printed
    assert "Nothing was proved: 0 of 2 new Try" in printed
