import json

import pytest

from support import REASON, WEEK, as_yaml, small_week

OLD = [
    {
        "week": "2024-W10",
        "ts": "2024-03-11T09:00:00Z",
        "keep": ["Posted daily", "毎日投稿"],
        "problem": "One bare problem",
        "tryNext": [{"text": "Reply faster", "owner": "agent"}, {"title": "Under another key"}],
    },
    {
        "recordedAt": "2024-03-17T20:00:00",
        "Keep": ["Dated only by its timestamp"],
        "try": [
            {
                "text": "Old test",
                "mechanization": {"kind": "commit-gate", "reference": "test/gone.js"},
                "evidence": {"state": "found"},
            }
        ],
    },
]
LINES = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in OLD)


def run_import(project, content=LINES, name="old.jsonl"):
    return project.retro("import", project.write(name, content), "--json")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("old.jsonl", LINES),
        ("old.jsonl", LINES.replace("\n", "\r\n\r\n").encode("utf-16")),
        ("OLD.JSON", "\ufeff" + json.dumps(OLD, indent="\t")),
        ("old.json", json.dumps({"weeks": OLD})),
        ("old.json", LINES),
        ("old.txt", LINES),
        ("old.yml", as_yaml(OLD)),
    ],
)
def test_every_form_gives_the_same_rows_and_twice_is_once(small, name, content):
    assert run_import(small, content, name).json["imported"] == ["2024-W10", "2024-W11"]
    assert run_import(small).json == {"imported": [], "alreadyThere": 2, "rows": []}
    assert [(row["original"], row["via"]) for row in small.rows()] == [
        (row, "import") for row in OLD
    ]
    shown = small.retro("show", "2024-W10").out
    assert all(text in shown for text in ("毎日投稿", "One bare problem", "Under another key"))
    assert small.retro("verify").status == 0


def test_it_is_marked_everywhere_and_its_own_evidence_is_not_believed(small):
    run_import(small)
    for command in (
        ["show"],
        ["log"],
        ["stats"],
        ["report"],
        ["report", "--format", "md"],
        ["report", "--format", "html"],
    ):
        assert "imported, unverified" in small.retro(*command).out
    assert "evidence" not in json.dumps(small.rows()[1]["media"])
    assert small.retro("audit").status == 0
    assert "being set up" in small.retro("policy", "show").out


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ({"week": "2024-W32", "keep": ["x"]}, "had not ended"),
        ({"week": "2024-W21", "keep": ["x"]}, "first checked week"),
        ({"week": "2024-W20", "keep": ["x"]}, "first checked week"),
        ({"week": "2023-W53", "keep": ["x"]}, "no week 53"),
        ({"keep": ["x"]}, "neither a week"),
        ({"week": "2024-W01", "notes": "x"}, "no keep"),
    ],
)
def test_it_is_no_way_round_the_gate(small, clock, row, cause):
    small.record(small_week("2024-W20"))
    clock.now = clock.now.replace(year=2025)
    result = run_import(small, LINES + json.dumps(row))
    assert (result.status, len(small.rows())) == (1, 1)
    assert "old.jsonl:3: " in result.err
    assert cause in result.err


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", LINES + "{torn", "a.jsonl:3"),
        ("a.json", "", "a.json"),
        ("a.json", "[5]", "no row"),
        ("a.jsonl", LINES.encode("shift_jis"), "UTF-8"),
        ("a.yaml", "week: 2024-W10\nkeep:\n- Bug #42\n", "a.yaml:3"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_imports_nothing(small, name, content, cause):
    result = run_import(small, content, name)
    assert (result.status, cause in result.err, small.rows()) == (2, True, [])


def test_a_supersede_moves_it_to_todays_form_checking_only_shape(small):
    run_import(small)
    small.retro("draft", "2024-W10")
    assert small.retro("check", "2024-W10", "--json").rules == ["week.duplicate"]
    moved = {
        "week": "2024-W10",
        "media": {"bluesky": {"keep": ["Posted daily"], "tryNext": ["Reply faster"]}},
    }
    assert small.record(moved | {"stray": "field"}, "--supersede", REASON).rules == ["draft.shape"]
    assert small.record(moved, "--supersede", REASON).status == 0
    assert "imported, unverified" in small.retro("show", "2024-W10").out
    assert run_import(small, json.dumps(OLD[0] | {"keep": ["Changed"]})).status == 1
    assert small.record(small_week(WEEK, keep=[])).rules == ["floor.keep"]


def lines_of(*rows):
    return "".join(json.dumps({"week": "2024-W10", **row}) + "\n" for row in rows)


def keeps(project):
    media = project.retro("show", "2024-W10", "--json").json["media"]
    return {name: [item["text"] for item in entry["keep"]] for name, entry in media.items()}


def test_rows_of_one_week_join_by_their_medium(small):
    run_import(small, lines_of({"medium": "Bluesky", "keep": "a"}, {"medium": "blog", "keep": "b"}))
    assert keeps(small) == {"bluesky": ["a"], "blog": ["b"]}
    assert small.retro("verify").status == 0


@pytest.mark.parametrize("is_one_file", [True, False])
def test_the_newer_row_wins_whichever_comes_first(small, is_one_file):
    newer, older = {"ts": "2024-03-12", "keep": "newer"}, {"ts": "2024-03-11", "keep": "older"}
    for rows in [(newer, older)] if is_one_file else [(newer,), (older,)]:
        last = run_import(small, lines_of(*rows)).json["rows"][-1]
    assert keeps(small) == {"all": ["newer"]}
    assert last["replaced" if is_one_file else "outdated"] == ["all"]


def test_a_dry_run_shows_every_word_or_names_it_and_writes_nothing(small):
    file = small.write(
        "old.yaml",
        "week: 2024-W10\nlessons: [Patience]\ntries: [One]\ntry: [Two]\nkeep:\n"
        "- {title: Launch, url: example.com/a-longer-text}\n- Pricing: raised\n"
        "- {text: Replies, owner: agent}\n",
    )
    shown = small.retro("import", file, "--dry-run").out
    said = (
        "Keep: title: Launch; url: example.com/a-longer-text",
        "Keep: Pricing: raised",
        "Try: One",
        "Try: Two",
        "only in the row's original: lessons, all.keep[2].owner",
        "Would import 1 row",
    )
    assert ([text for text in said if text not in shown], small.rows()) == ([], [])
    assert small.retro("import", file).out == shown.replace("Would import", "Imported")


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (lines_of({"keep": "a word " * 400_000}), "larger than 4 MB"),
        ('{"week": "2024-W10", "keep": ["a"], "keep": ["b"]}\n', '"keep" is given twice'),
        (lines_of({"keep": "a", "meta": {"api_token": "hunter2"}}), "meta.api_token holds"),
        (lines_of({"keep": "Used ghp_" + "a1" * 18}), "keep holds"),
    ],
    ids=["large", "key twice", "named secret", "token"],
)
def test_one_bad_row_of_three_imports_none(small, second, cause):
    result = run_import(small, lines_of({"keep": "first"}) + second + lines_of({"keep": "third"}))
    assert (bool(result.status), small.rows()) == (True, [])
    assert ("old.jsonl:2: " in result.err, cause in result.err) == (True, True)
