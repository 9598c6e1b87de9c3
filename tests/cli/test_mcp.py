"""The MCP server, as a real process under the SDK's own client."""

import json

from mcp_client import serving
from support import MIDWEEK, WEEK, Project, a_try, kana, phrase, small_week


async def pages(call, tool, **arguments):
    found = [await call(tool, **arguments)]
    while offset := found[-1].get("page", {}).get("nextOffset"):
        found.append(await call(tool, offset=offset, **arguments))
    return found


async def test_a_week_from_draft_to_row(small):
    small.write(
        ".retro/protocol.yaml", "rules: [{id: named, why: To compare, requireFields: [model]}]"
    )
    async with serving(small) as call:
        assert {tool.name for tool in (await call.client.list_tools()).tools} == {
            *(
                "draft",
                "add_item",
                "set_field",
                "remove_item",
                "reply",
                "check",
                "record",
                "show",
                "refs",
            ),
            *(
                "measure",
                "quota_check",
                "quota_declare",
                "leverage_list",
                "leverage_add",
                "leverage_set",
                "leverage_pause",
                "preflight",
            ),
        }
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
        assert {"notices": edited["notices"], **typed.json} == edited

        hints = {tool.name: tool.annotations for tool in (await call.client.list_tools()).tools}
        readers = {name for name, hint in hints.items() if hint.read_only_hint}
        assert readers == {"check", "show", "refs", "measure", "quota_check", "leverage_list"}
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
