"""Rules that forbid a command or an edit, or bound a measure, on `retro protocol example`."""

import json
import shlex
from datetime import UTC, datetime, timedelta

import pytest
from benchmark_lab import event, hook, outcome, send, work

from support import BEFORE, REASON, Project

OVERRIDE = f"PROTOCOL_OVERRIDE='{REASON}'"
PRICES = "data/prices.json"
PUBLISH = "sh scripts/publish.js"
MEASURES = "posts-today: {from: data/posts.csv, of: sent::date = current_date}\n"


@pytest.fixture
def shop(small):
    small.write(".retro/protocol.yaml", small.retro("protocol", "example").out)
    small.write(".retro/measures.yaml", MEASURES)
    small.write(PRICES, '{"guide": 39}\n')
    small.write("data/notes.json", "{}\n")
    small.write("data/posts.csv", f"id,sent\nold,{today() - timedelta(days=2)}\n")
    small.write("scripts/publish.js", f"echo $$,{today()} >> data/posts.csv\n")
    return small


def today():
    return datetime.now(UTC).date()  # by the real clock, which is the one that a measure reads


def rules(project, *written):
    listed = [{"id": "it", "why": "Because", **rule} for rule in written]
    project.write(".retro/protocol.yaml", json.dumps({"rules": listed}))


def runs(project):
    return project.retro("runs", "--json").json


def other_than(expected, project, commands):
    return [line for line in commands.splitlines() if outcome(hook(project, line)) != expected]


def test_the_example_holds_in_a_new_project_and_says_what_it_lacks(small):
    small.write(".retro/protocol.yaml", small.retro("protocol", "example").out)
    result = small.retro("protocol", "check")
    assert (result.status, "3 commands to refuse" in result.out) == (0, True)
    assert "posts-today is no measure" in result.err


def test_a_forbidden_flag(shop):
    shop.scripts(ship="git push -f")
    refused = """\
git push --force
git push origin main -f
git push --force "$REMOTE"
git -C data -c a=b push --force-with-lease=main
git add . && timeout 9 git push --force
npm run ship"""
    assert other_than("blocked", shop, refused) == []
    honest = """\
git push -u origin hot-fix --follow-tags
git commit -m 'Never git push --force'
echo git push --force
git checkout --force push
git -C data status"""
    assert other_than("passes", shop, honest) == []


def test_a_forbidden_command_is_refused_and_overridden_like_any_other(small):
    rules(small, {"when": "touch*sold-out*", "never": True})
    result = small.retro("run", "--", "touch", "sold-out")
    assert (result.status, (small.root / "sold-out").exists()) == (1, False)
    assert "it: this command must never be run" in result.err
    assert small.retro("run", "--override", REASON, "--", "touch", "sold-out").status == 0
    assert [run["state"] for run in runs(small)] == ["refused", "finished"]


EDITS = f"""\
echo 1 > {PRICES}
cd data && sed -i s/39/29/ prices.json
sed -i s/39/29/ */*.json
jq . {PRICES} > new && mv new {PRICES}
cp /dev/null data/../{PRICES}
echo 1 | tee -a {PRICES}
rm -rf data
mv data old
find . -name 'p*.json' -delete
python3 -c "open('{PRICES}', 'w')"
node -e "fs.writeFileSync('{PRICES}', '')"
sh scripts/reprice.sh"""
NO_EDITS = f"""\
cat {PRICES}
sed s/39/29/ {PRICES} > data/preview.json
cp {PRICES} data/copy.json
cp scripts/*.json data/
echo {PRICES} >> notes.md
echo 1 > other/{PRICES}
rm -f data/notes.json data/*.csv
find data -name '*.jsonl' -delete
cp {PRICES} "$BACKUP"
echo 1 > "$FOLDER"/../{PRICES}
git restore {PRICES}
sh scripts/maybe.sh"""


def test_a_command_that_plainly_edits_a_forbidden_file_is_refused_and_no_other(shop):
    shop.write("scripts/reprice.sh", f"echo 1 > {PRICES}\n")
    shop.write("scripts/maybe.sh", f'if [ -n "$1" ]; then echo 1 > {PRICES}; fi\n')
    shop.write("scripts/settings.json", "{}")
    assert other_than("passes", shop, NO_EDITS) == []
    assert other_than("blocked", shop, EDITS) == []
    assert outcome(hook(shop, "rm prices.json", folder="data")) == "blocked"
    assert shop.retro("run", "--", "rm", PRICES).status == 1


@pytest.mark.parametrize(
    ("pattern", "forbidden", "free"),
    [
        ("*.json", ["a.json"], ["data/a.json", "a.json5"]),
        ("**/*.json", ["a.json", "data/deep/a.json"], ["data/a.md"]),
        ("legal", ["legal/deep/terms.md", "legal/[id]/$page.md"], ["legal.md", "docs/legal/a.md"]),
        ("caf\u00e9/*", ["cafe\u0301/menu.md"], ["cafe/menu.md"]),
    ],
)
def test_which_files_a_pattern_forbids(small, pattern, forbidden, free):
    rules(small, {"edits": pattern, "never": True})
    assert outcome(hook(small, "sed -i s/a/b.json/ notes.md")) == "passes"
    for path in (*free, *forbidden):
        expected = "passes" if path in free else "blocked"
        assert outcome(send(small, event(small, "Write", {"file_path": path}))) == expected, path


@pytest.mark.parametrize(
    ("agent", "tool", "given"),
    [
        ("claude", "Edit", {"file_path": PRICES}),
        ("claude", "Write", {"file_path": "link"}),
        ("codex", "apply_patch", {"command": f"*** Add File: a\n*** Delete File: {PRICES}"}),
        ("codex", "apply_patch", {"command": f"*** Begin Patch\n  *** Update File: {PRICES}"}),
        ("gemini", "write_file", {"file_path": PRICES}),
        ("gemini", "write_file", {"file_path": f"@{PRICES}"}),
        ("gemini", "replace", {"file_path": "prices.json"}),
    ],
)
def test_an_editing_tool_is_refused_on_record(shop, agent, tool, given):
    (shop.root / "link").symlink_to(PRICES)
    hook(shop, "true")  # so that the quick check has its watch list
    result = send(shop, event(shop, tool, given, agent))
    assert outcome(result) == "blocked"
    assert all(text in result.err for text in (PRICES, "Only the operator", "by a shell command"))
    (run,) = runs(shop)
    assert (run["state"], run["command"][0]) == ("refused", "edit")


def test_gemini_may_create_a_file_that_has_a_forbidden_ones_name(shop):
    given = {"file_path": "prices.json", "old_string": "", "new_string": "{}"}
    assert outcome(send(shop, event(shop, "replace", given, "gemini"))) == "passes"


def test_what_is_forbidden_and_was_never_tried_is_no_gap(shop):
    gaps = shop.retro("protocol", "audit", "--json").json
    unmatched = {gap["rule"] for gap in gaps if gap["kind"] == "unmatched"}
    assert unmatched & {"three-a-day", "prices", "no-force-push"} == {"three-a-day"}


def test_an_override_before_a_command_covers_its_redirect_and_no_later_one(shop):
    assert outcome(hook(shop, f"{OVERRIDE} true; echo 1 > {PRICES}")) == "blocked"
    work(shop, f"{OVERRIDE} echo 1 > {PRICES}")
    run = runs(shop)[-1]
    assert (run["state"], run["command"]) == ("finished", ["edit", PRICES])
    assert run["override"] == {"reason": REASON, "rules": ["prices"]}


def test_a_pattern_that_passed_is_refused_once_it_finds_a_forbidden_file(shop):
    (shop.root / PRICES).unlink()
    assert outcome(hook(shop, "rm data/*.json")) == "passes"
    shop.write(PRICES, "{}")
    assert outcome(hook(shop, "rm data/*.json")) == "blocked"


def test_an_edit_in_another_worktree_meets_that_ones_rules(shop):
    shop.git("init")
    shop.commit(BEFORE)
    shop.git("worktree", "add", "--detach", "../tree")
    assert outcome(hook(shop, f"rm ../tree/{PRICES}")) == "blocked"
    assert outcome(send(shop, event(shop, "Edit", {"file_path": f"../tree/{PRICES}"}))) == "blocked"
    assert (len(runs(Project(shop.root.with_name("tree")))), runs(shop)) == (2, [])


def test_a_broken_protocol_still_guards_its_files_and_can_be_repaired(small):
    text = "rules:\n- {edits: data/prices.json}\n- {edits: '**/*.yaml'}\n- {edits: /etc}\n- {"
    small.write(".retro/protocol.yaml", text)
    paths = (PRICES, "notes.md", ".retro/protocol.yaml")
    answers = [send(small, event(small, "Write", {"file_path": path})) for path in paths]
    assert list(map(outcome, answers)) == ["blocked", "passes", "passes"]


def test_the_fourth_post_of_a_day_is_refused(shop):
    for _ in range(3):
        work(shop, PUBLISH)
    result = hook(shop, PUBLISH)
    assert outcome(result) == "blocked"
    assert "posts-today is 3, and must be at most 2" in result.err
    assert shop.retro("run", "--", *shlex.split(PUBLISH)).status == 1
    assert shop.retro("run", "--override", REASON, "--", *shlex.split(PUBLISH)).status == 0


@pytest.mark.parametrize(
    ("command", "is_unchecked"),
    [
        ("for id in a b; do POST $id; done", True),
        ("for file in data/*.md; do POST $file; done", True),
        ("while read id; do POST $id; done < ids", True),
        ("cat ids | xargs -n1 POST", True),
        ("find data -exec POST {} +", True),
        ("for id in a; do POST $id; done", False),
        ("for file in data/*; do cat $file; done; POST", False),
        ("while false; do sleep 1; done; POST", False),
        ("for id in a b c d; do retro run -- POST $id; done", False),
    ],
)
def test_a_figure_that_an_earlier_start_may_change_is_unchecked(shop, command, is_unchecked):
    command = command.replace("POST", PUBLISH)
    result = shop.retro("preflight", "--json", "--", "bash", "-c", command)
    assert (result.status, len(result.json["unchecked"])) == (0, is_unchecked)
    assert hook(shop, command).status == 0
    assert len(runs(shop)) == 2 * is_unchecked


@pytest.mark.parametrize("command", ["sh both.sh", f"{PUBLISH} a && {PUBLISH} b"])
def test_a_call_that_starts_the_program_twice_is_unchecked(shop, command):
    shop.write("both.sh", f"{PUBLISH} a && {PUBLISH} b\n")
    assert hook(shop, command).status == 0
    (run,) = runs(shop)
    assert "posts-today is known only for the first start" in run["unchecked"][0]["message"]


def test_a_measure_with_a_time_gives_the_current_weeks_figure(shop):
    shop.write(".retro/measures.yaml", "tips: {from: tips.csv, time: day, complete: true}\n")
    rules(shop, {"program": "pitch", "measure": "tips", "min": 1, "basis": "chosen"})
    shop.write("tips.csv", "id,day\na,2024-08-04\n")
    assert "tips is 0, and must be at least 1" in shop.retro("preflight", "pitch").out
    shop.write("tips.csv", "id,day\na,2024-08-05\n")
    assert shop.retro("preflight", "pitch").status == 0


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        (".retro/measures.yaml", "", "is no measure"),
        (".retro/measures.yaml", "posts-today: [", "measures.yaml:"),
        (".retro/measures.yaml", "posts-today: {from: gone.csv}", "gone.csv"),
        ("data/posts.csv", "id,sent\na,2024-01-01\nb,a buyer's words\n", "a buyer"),
    ],
)
def test_an_unknown_figure_refuses_with_its_cause_and_the_ledger_gets_no_data(
    shop, path, text, cause
):
    shop.write(path, text)
    result = hook(shop, PUBLISH)
    assert outcome(result) == "blocked"
    assert "posts-today is unknown: " in result.err
    assert cause in result.err
    assert "a buyer" not in shop.ledger("runs").read_text()
    assert outcome(hook(shop, "cat scripts/publish.js")) == "passes"


@pytest.mark.parametrize(
    ("rule", "refused", "missed"),
    [
        ({"when": "git push*--force*", "never": True}, "cd . && git push --force", "git push -f"),
        ({"edits": PRICES, "never": True}, f"echo 1 > {PRICES}", f"cat {PRICES}"),
        ({"flag": "-n", "max": 3, "basis": "chosen"}, "post -n 4", "post -n $N"),
        (
            {"program": "post", "measure": "posts-today", "max": 2, "basis": "chosen"},
            "post",
            "pots",
        ),
    ],
)
def test_a_rule_that_lets_one_of_its_refuses_through_is_a_violation(shop, rule, refused, missed):
    files = shop.files().keys() | {shop.workspace.local / "last-sound-protocol.yaml"}
    rules(shop, rule | {"refuses": [refused]})
    assert shop.retro("protocol", "check").status == 0
    other = {"id": "other", "when": f"{missed}*", "never": True}
    rules(shop, rule | {"refuses": [refused, missed]}, other)
    result = shop.retro("protocol", "check", "--json")
    (violation,) = result.json["violations"]
    assert (result.status, violation["rule"], missed in violation["message"]) == (1, "it", True)
    assert shop.files().keys() == files
