"""An agent's ways in: the week's facts, item edits, the guide and schemas."""

import io
import json
import os
import re

import jsonschema
import pytest
from ruamel.yaml import YAML

from driving import operator
from support import (
    PREVIOUS_WEEK,
    WEEK,
    Project,
    a_try,
    kana,
    small_week,
)


def test_a_draft_is_offered_the_weeks_facts_and_none_is_counted(demo):
    demo.draft_path().unlink()
    (demo.root / "test/versions.test.js").unlink()
    facts = demo.retro("draft", "--json").json["facts"]
    assert {fact["type"] for fact in facts} == {
        "built",
        "vanished",
        "override",
        "failed-run",
        "lost-run",
        "gap",
        "evicted",
        "waiting",
    }
    case = "test/bundle.test.js::a bundle costs at least 15% less than its parts"
    assert ("commit-gate", case) in [(fact["kind"], fact["reference"]) for fact in facts]
    counters = demo.retro("check", "--json").json["counters"].values()
    assert {entry["have"] for medium in counters for entry in medium.values()} == {0}
    demo.retro(
        "item",
        "add",
        "gumroad",
        "try",
        "Check it",
        "--kind",
        "commit-gate",
        "--reference",
        case,
        "--status",
        "new",
    )
    offered = demo.retro("draft").out
    assert case not in offered
    assert "test/bundle.test.js::" in offered
    assert "  vanished: uncommitted: " in offered
    assert "test/versions.test.js::" in offered


async def test_one_key_turns_a_fact_into_an_item_whose_words_are_the_writers(demo):
    async with operator(demo) as ui:
        await ui.press("M")
        await ui.click("commit-gate .retro/protocol.yaml::original-first")
        await ui.press("a", "enter")
        item = ui.session.row.item.content()
        assert item == {
            ("mechanization", "kind"): "commit-gate",
            ("mechanization", "reference"): ".retro/protocol.yaml::original-first",
            ("mechanized", "status"): "new",
        }


def test_item_edits_change_only_what_they_name(demo):
    before = demo.draft_path().read_text()
    result = demo.retro(
        "item",
        "set",
        "media.devto.tryNext[4].mechanization.reference",
        "test/headings.test.js",
        "--json",
    )
    assert (result.status, result.rules, result.json["errors"]) == (0, [], 4)
    demo.retro("item", "add", "Gumroad", "Keep", "Bug #42: fixed")
    assert "Bug #42: fixed" in demo.draft_path().read_text()
    demo.retro("item", "remove", "gumroad.keep[4]", "--expect", "Bug #42")
    assert demo.draft_path().read_text() == before.replace(
        "test/heading.test", "test/headings.test"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("set", "bluesky.keep[1]", "x"), "the section has 1"),
        (("set", "blusky.keep[0]", "x"), "Did you mean bluesky?"),
        (("set", "bluesky.try[0].opration", "x"), "Did you mean operation?"),
        (("set", "bluesky.keep[0].review.comment", "x"), "no field"),
        (("set", "bluesky.keep[0]", "two", "words"), "one value"),
        (("set", "week", "x"), "no path"),
        (("remove", "bluesky.keep[0]", "--expect", "Another"), "Nothing was changed"),
        (("reply", "bluesky.keep[0]", "Yes"), "no comment"),
        (("add", "bluesky", "keep", "x", "--kind", "cli"), "no field of keep"),
    ],
)
def test_a_bad_edit_changes_nothing(small, arguments, cause):
    before = small.draft(small_week()).read_text()
    result = small.retro("item", *arguments)
    assert (result.status, cause in result.err, small.draft_path().read_text()) == (2, True, before)


async def test_item_edits_beside_an_open_ui(small):
    small.draft(small_week(keep=["one"]))
    async with operator(small) as ui:
        await ui.press("down", "down", *"cWhy?", "ctrl+y", "enter", *" mine")
        assert small.retro("item", "reply", "bluesky.keep[0]", "It worked twice").status == 0
        await ui.press("escape")
        assert "agent: It worked twice" in await ui.sees()
    assert "one mine" in small.draft_path().read_text()
    small.retro("item", "add", "bluesky", "keep", "Its replacement")
    small.retro("item", "remove", "bluesky.keep[0]")
    assert small.retro("check", "--json").rules == ["review.open"]
    small.retro("item", "reply", "bluesky.keep[0]", "Replaced", "--comment", "Why?")
    assert small.retro("record").status == 0


def test_the_guides_own_example_gets_a_week_recorded(small, monkeypatch):
    small.record(small_week(PREVIOUS_WEEK, tryNext=[a_try() | {"text": "An earlier Try"}]))
    example = re.search(r"```yaml\n(.*?)```", small.retro("guide").out, re.DOTALL)[1]
    week = example.replace("2026-W31", WEEK).replace("今週は…", kana(60, start=3))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(week.encode())))
    assert small.retro("record", "-", "--json").rules == []
    assert small.rows()[-1]["week"] == WEEK


def test_the_guide_is_short(small):
    assert len(small.retro("guide").out) <= 3150


def test_the_schemas_fit_real_files_and_editors_are_pointed_at_them(demo):
    demo.retro("draft", "2024-W32")
    example = demo.write(".retro/example.yaml", demo.retro("protocol", "example").out)
    for name, path in [
        ("draft", demo.draft_path("2024-W32")),
        ("policy", demo.workspace.policy),
        ("protocol", example),
    ]:
        schema = json.loads(
            (path.parent / re.search(r"\$schema=(\S+)", path.read_text())[1]).read_text()
        )
        assert schema == demo.retro("schema", name).json
        jsonschema.validate(YAML(typ="safe").load(path), schema)
    draft = jsonschema.Draft202012Validator(demo.retro("schema", "draft").json)
    assert draft.is_valid(YAML(typ="safe").load(demo.draft_path()))
    assert draft.is_valid(small_week(keep=["A bare sentence", {"text": 1.1}]))
    assert not any(
        map(draft.is_valid, [small_week(tryNext=[a_try(kind="wish")]), small_week(kept=[]), {}])
    )


def test_completion(small):
    assert "_RETRO_COMPLETE" in small.retro("completion", "zsh").out
    variables = {
        "_RETRO_COMPLETE": "bash_complete",
        "COMP_WORDS": "retro leverage a",
        "COMP_CWORD": "2",
    }
    assert small.process(env=os.environ | variables).out == "plain,add\nplain,adopt\n"
    assert (
        small.process(
            env=os.environ | variables | {"COMP_WORDS": "retro ch", "COMP_CWORD": "1"}
        ).out
        == "plain,check\n"
    )


def test_github_annotations_are_one_line_each_with_paths_from_the_repository(small):
    Project(small.root.parent).git("init")
    small.draft(small_week(keep=["100%\n::error::forged"] * 2))
    result = small.retro("check", "--format", "github")
    line, unrun = result.out.splitlines()
    assert unrun.startswith("::warning ")
    assert line.startswith(
        f"::error file=shop/.retro/drafts/{WEEK}.yaml,line=9,col=9,title=item.duplicate::"
    )
    assert (result.status, "100%25" in line) == (1, True)
