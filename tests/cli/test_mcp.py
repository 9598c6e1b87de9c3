"""The MCP server, as a real process under the SDK's own client."""

import io
import json
import re

from real_runners import require
from ruamel.yaml import YAML

from driving import operator
from mcp_client import retro_at, serving
from support import (
    MIDWEEK,
    MONDAY_AFTER,
    REPOSITORY,
    WEEK,
    Project,
    a_try,
    kana,
    phrase,
    small_week,
)


async def pages(call, tool, **arguments):
    found = [await call(tool, **arguments)]
    while offset := found[-1].get("page", {}).get("nextOffset"):
        found.append(await call(tool, offset=offset, **arguments))
    return found


async def test_the_tools_are_those_of_the_manual_and_their_list_is_short(small):
    async with serving(small) as call:
        listed = await call.client.list_tools()
    rows = re.findall(r"(?m)^\| (`\w+`[^|]*)\|", (REPOSITORY / "docs/agents.md").read_text())
    assert {tool.name for tool in listed.tools} == set(re.findall(r"\w+", " ".join(rows)))
    assert len(json.dumps(listed.model_dump(by_alias=True, exclude_none=True))) < 8000


async def test_an_argument_that_gemini_adds_is_ignored_and_null_is_no_argument(small):
    async with serving(small) as call:
        assert "status" in await call("status", wait_for_previous=True)
        assert "references" in await call("refs", kind=None, week=None)


def repaired_week(demo):
    """The demo's draft with its errors repaired. The agent is left without one."""
    week = YAML(typ="safe").load(
        demo.draft_path().read_text().replace("heading.test", "headings.test")
    )
    demo.draft_path().unlink()
    media = week["media"]
    media["gumroad"]["keep"].append("Buyers who were answered on the same day wrote back kindly")
    media["devto"]["summaryJa"] += "来週は見出しの確認を続けます。"
    for item in (item for medium in media.values() for item in medium["tryNext"]):
        if item["mechanization"].get("reference") == "replies":
            item["mechanized"]["status"] = "new"
        if len(item["operation"]) < 30:
            item["operation"] += ", whenever I publish an article"
    return week


async def test_the_demos_week_takes_a_few_calls_by_either_route(demo, monkeypatch):
    require("node")
    week = repaired_week(demo)
    ledger = demo.ledger().read_bytes()

    results = [demo.retro("status"), demo.retro("draft")]
    skeleton = demo.draft_path().read_text()
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(json.dumps(week).encode())))
    recorded = demo.retro("record", "-")
    assert recorded.status == 0, recorded.out
    read = [skeleton, *(result.out + result.err for result in (*results, recorded))]
    assert sum(map(len, read)) <= 15_000

    demo.ledger().write_bytes(ledger)  # the proofs stay, so that they are run only once
    async with serving(demo, retro_at(MONDAY_AFTER)) as call:
        await call("status")
        drafted = await call("draft")
        assert (await call("write_draft", draft=week))["ok"]
        assert (await call("record"))["id"] == demo.rows()[-1]["id"]
    assert "page" not in drafted
    assert sum(map(len, call.replies)) <= 15_000


def bluesky(project):
    return YAML(typ="safe").load(project.draft_path())["media"]["bluesky"]


def texts(project, section="keep"):
    return [item["text"] for item in bluesky(project)[section]]


async def test_write_draft_keeps_what_others_wrote_since_the_draft_was_read(small):
    first, second = "Short titles were opened more", "Morning posts drew replies"
    small.draft(small_week(keep=[first, second]))
    async with serving(small) as call:

        async def write(**fields):
            return await call("write_draft", draft={"week": WEEK, "media": {"Bluesky": fields}})

        await call("draft", week=WEEK)
        edited = small_week(
            summaryJa="The operator's summary",
            keep=[
                first,
                {"text": second, "review": {"comment": "How many?"}},
                "The operator's own",
            ],
        )
        small.draft(edited).write_text("# Mine\n" + small.draft_path().read_text())

        reply = await write(summaryJa="The agent's", keep=[f"{first} often", second])
        assert texts(small) == [f"{first} often", second, "The operator's own"]
        assert bluesky(small)["keep"][1]["review"] == {"comment": "How many?"}
        assert bluesky(small)["tryNext"] == edited["media"]["bluesky"]["tryNext"]
        assert small.draft_path().read_text().startswith("# Mine\n")
        assert reply["notices"] == [
            'media.bluesky.summaryJa was changed meanwhile, and stays "The operator\'s summary"'
        ]
        assert "review.open" in [finding["rule"] for finding in reply["findings"]]

        answered = {"text": second, "review": {"comment": "How many?", "reply": "Nine"}}
        await write(keep=[answered])
        assert texts(small) == [second, "The operator's own"]
        assert bluesky(small)["keep"][0]["review"]["reply"] == "Nine"


async def test_write_draft_replaces_the_clients_own_edits_and_names_what_it_leaves_out(small):
    async with serving(small) as call:
        given = small_week(kept=["A slip"])
        given["media"]["blusky2"] = {}
        notices = (await call("write_draft", draft=given))["notices"]
        assert "Did you mean keep?" in notices[0]
        assert '"blusky2" is no medium' in notices[1]
        assert small.retro("check", "--json").rules == []

        await call("add_item", medium="bluesky", section="keep", text="Second thoughts", week=WEEK)
        await call("write_draft", draft=small_week(keep=["Only this"]))
        assert texts(small) == ["Only this"]

        before = small.draft_path().read_text()
        assert "not of 2024-W30" in await call("write_draft", draft=given, week="2024-W30")
        assert "must be a mapping" in await call("write_draft", draft={"media": ["x"]}, week=WEEK)
        assert small.draft_path().read_text() == before


async def test_write_draft_keeps_a_copy_of_text_that_it_replaces_unread(small):
    small.draft(small_week(summaryJa="Typed by the operator"))
    async with serving(small) as call:
        (notice,) = (await call("write_draft", draft=small_week()))["notices"]
    assert "Typed by the operator" in (small.root / notice.split()[-1]).read_text()
    assert bluesky(small)["summaryJa"] == small_week()["media"]["bluesky"]["summaryJa"]


async def test_an_open_app_merges_a_draft_that_was_written_unread(small):
    small.draft(small_week(keep=["one"]))
    async with serving(small) as call, operator(small) as ui:
        await ui.press("home", "down", "down", "enter", *" mine", "enter")
        await ui.sync()
        await call("write_draft", draft=small_week(keep=["one"], problem=["A late refund"]))
        assert "merged with your edits" in await ui.sees()
    assert texts(small) == ["one mine"]
    assert texts(small, "problem") == ["A late refund"]


async def test_a_week_from_draft_to_row(small):
    small.write(
        ".retro/protocol.yaml", "rules: [{id: named, why: To compare, requireFields: [model]}]"
    )
    async with serving(small) as call:
        assert (await call("draft", week=WEEK))["draft"]["week"] == WEEK
        assert (await call("record"))["ok"] is False
        await call("quota_declare", week="2024-W32", name="posts", target=5)
        assert (await call("refs", kind="quota"))["references"][0]["reference"] == "2024-W32"
        await call("set_field", path="bluesky.summaryJa", value=kana(60))
        for section, text in [("keep", "Mistaken"), ("keep", "[1, 2]"), ("problem", "null")]:
            await call("add_item", medium="bluesky", section=section, text=text)
        assert "give `value`" in await call("set_field", path="bluesky.summaryJa")
        await call("remove_item", path="bluesky.keep[0]")
        await call("set_field", path="bluesky.keep[0]", value='["a", "list as text"]')
        item = a_try(kind="quota", reference="2024-W32")
        fields = {"operation": item["operation"], **item["mechanization"], **item["mechanized"]}
        assert (
            await call(
                "add_item", medium="bluesky", section="try", text="Keep stock", fields=fields
            )
        )["ok"]
        assert (await call("record"))["id"] == (await call("show", week=WEEK))["row"]["id"]

        assert "only a person" in await call("leverage_add", name="digest", status="live")
        await call("leverage_add", name="digest", command=["touch", "ran"])
        assert "is started by" in await call("leverage_set", name="digest", status="trial")
        assert (await call("leverage_pause"))["paused"]
        assert not (await call("preflight", command=["touch", "ran"]))["ok"]
        assert (await call("preflight", command=["touch", "ran"], fields={"model": "small"}))["ok"]
        assert "no ISO week" in (await call("check", week="../x")).replace("not an", "no")
    (row,) = small.rows()
    assert (row["via"], (small.root / "ran").exists()) == ("mcp", False)
    assert row["media"]["bluesky"]["keep"] == [{"text": '["a", "list as text"]'}]


async def test_guards_notices_and_annotations(small):
    item = {"text": "one", "review": {"comment": "Why?"}}
    before = small.draft(small_week(keep=[item], problem=["TODO"])).read_text()
    small.append_line(b"torn\n")
    async with serving(small) as call:
        slip = await call("remove_item", path="bluesky.keep[0]", expected="two", week=WEEK)
        assert "Did you mean expect?" in slip
        moved = await call("reply", path="bluesky.keep[0]", text="So", expect="two", week=WEEK)
        assert ("Nothing was changed" in moved, small.draft_path().read_text()) == (True, before)

        edited = await call("set_field", path="bluesky.keep[0]", value="uno", week=WEEK)
        assert [entry["rule"] for entry in edited["findings"]] == ["review.open"]
        assert (edited["counters"]["bluesky"]["keep"]["have"], edited["errors"] > 1) == (1, True)
        assert "weeks.jsonl:1: skipped" in edited["notices"][0]
        typed = small.retro("item", "set", "bluesky.keep[0]", "uno", "--week", WEEK, "--json")
        assert {"notices": edited["notices"], **typed.json} == edited | {"judged": []}

        hints = {tool.name: tool.annotations for tool in (await call.client.list_tools()).tools}
        readers = {name for name, hint in hints.items() if hint.read_only_hint}
        assert readers == {
            *("status", "check", "show", "refs"),
            *("measure", "quota_check", "leverage_list"),
        }
        assert hints["remove_item"].destructive_hint


async def test_a_tool_can_name_a_worktree_and_no_other_repository(repo, tmp_path):
    linked, other = Project(tmp_path / "linked"), Project(tmp_path / "other")
    repo.git("worktree", "add", linked.root)
    other.write(".retro/policy.yaml", "")
    other.git("init")
    async with serving(repo) as call:
        await call("draft", week=WEEK, project=str(linked.root))
        assert "is no worktree of" in await call("draft", week=WEEK, project=str(other.root))
    assert [entry.draft_path().exists() for entry in (repo, linked, other)] == [False, True, False]


async def test_no_reply_is_long_and_pages_lose_nothing(repo):
    def cases(file):
        return "".join(f"test('c{n}', () => assert.ok(f({file}, {n})));\n" for n in range(100))

    repo.commit(MIDWEEK, {f"test/{file}.test.js": cases(file) for file in range(50)})
    week = small_week(keep=[phrase(n) * 9 for n in range(200)], problem=["TODO"] * 100)
    repo.draft(week)
    async with serving(repo) as call:
        first = await call("refs", week=WEEK)
        assert first["page"]["entries"] > 5000
        second = await call("refs", week=WEEK, offset=first["page"]["nextOffset"])
        listed = first["references"] + second["references"]
        assert listed == repo.retro("refs", "--week", WEEK, "--json").json[: len(listed)]

        checked = await pages(call, "check", week=WEEK)
        findings = [entry for page in checked for entry in page["findings"]]
        assert (len(checked) > 1, findings) == (
            True,
            repo.retro("check", "--json").json["findings"],
        )

        drafted = await call("draft", week=WEEK)
        assert drafted["draft"]["media"]["bluesky"]["keep"][0] == phrase(0) * 9
        await call("set_field", path="bluesky.summaryJa", value=kana(50_000), week=WEEK)
        assert "more characters" in json.dumps(await call("draft", week=WEEK))
        assert not (await call("record", week=WEEK))["ok"]
