import copy
import json
import os
import random
import subprocess

import pytest

from retrogate.authority.adoption import propose_adoption
from retrogate.authority.waivers import accept_damage
from retrogate.ledgers.rows import row_id
from retrogate.ledgers.verify import verify

from routines import at_a_terminal
from support import BEFORE, IN_GRACE, MIDWEEK, REASON, WEEK, Project, a_try, small_week

WEEKS = ("2024-W27", "2024-W28", "2024-W29")


def a_week(week, **medium):
    return small_week(week, tryNext=[a_try(week, status="existing")], **medium)


@pytest.fixture
def shop(repo):
    repo.policy("media: {bluesky: }\nfloors: {keep: 1, problem: 1, newTry: 0}\n")
    for week in WEEKS:
        assert repo.record(a_week(week)).status == 0
        repo.commit(BEFORE)
    return repo


def problems(project):
    result = project.retro("verify", "--json")
    assert result.status == (1 if result.json["problems"] else 0)
    return [(entry["kind"], entry["line"]) for entry in result.json["problems"]]


def rewrite(project, change):
    lines = project.ledger().read_bytes().splitlines(keepends=True)
    project.ledger().write_bytes(b"".join(change(lines)))


def forged(lines):
    """The same lengths, sound ids and a sound chain: only history can tell."""
    parents = []
    for row in (json.loads(line.replace(b"Habit", b"Trick")) for line in lines):
        row["parents"] = parents
        parents = [row_id(row)]
        yield json.dumps(row | {"id": parents[0]}, ensure_ascii=False).encode() + b"\n"


DAMAGE = {
    "edited": (
        lambda lines: [lines[0], lines[1].replace(b"Habit", b"Trick"), lines[2]],
        [("edited", 2)],
    ),
    "removed": (lambda lines: [lines[0], lines[2]], [("removed", 2)]),
    "cut from the end": (lambda lines: lines[:2], [("removed", 3)]),
    "emptied": (lambda lines: [], [("removed", 1), ("removed", 2), ("removed", 3)]),
    "written anew": (forged, [("removed", 1), ("removed", 2), ("removed", 3)]),
    "torn": (lambda lines: [*lines, lines[0][:99]], [("torn", 4)]),
    "slipped in": (
        lambda lines: [*lines, json.dumps(a_week(WEEK)).encode() + b"\n"],
        [("edited", 4)],
    ),
}


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_named_with_its_line_until_it_is_repaired(shop, name, is_committed):
    assert problems(shop) == []
    sound, (change, expected) = shop.ledger().read_bytes(), DAMAGE[name]
    rewrite(shop, change)
    if is_committed:
        shop.commit(MIDWEEK)
        shop.commit(MIDWEEK, {"later.txt": "work goes on"})
    assert problems(shop) == expected
    if not (name == "written anew" and is_committed):  # there, restoring would drop committed rows
        shop.ledger().write_bytes(sound)
        assert problems(shop) == []


def test_without_git_a_removed_row_shows_by_its_child(small):
    for week in WEEKS:
        small.record(small_week(week))
    rewrite(small, DAMAGE["removed"][0])
    assert problems(small) == [("removed", 2)]
    assert "would go unseen" in small.retro("verify").err


def test_the_fix_for_a_removed_row_works_as_printed(shop):
    rewrite(shop, DAMAGE["removed"][0])
    shop.commit(MIDWEEK)
    (problem,) = shop.retro("verify", "--json").json["problems"]
    assert shop.retro(*problem["fix"].partition(": retro ")[2].split()).status == 0
    assert problems(shop) == []


@pytest.mark.parametrize("had_runs", [False, True])
def test_one_step_restores_the_rows_that_a_revert_took(shop, had_runs):
    if had_runs:
        shop.process("run", "--", "true")
        shop.commit(BEFORE)
    shop.process("run", "--", "true")
    shop.process("run", "--", "false")
    shop.retro("quota", "declare", WEEK, "--name", "posts", "--target", "5")
    runs, quotas = shop.rows("runs"), shop.rows("quotas")
    shop.commit(MIDWEEK, {"experiment.js": "train();\n"})
    shop.git("revert", "--no-edit", "HEAD")
    assert shop.retro("verify").status == 1
    restored = shop.retro("verify", "--restore")
    assert restored.status == 0
    assert "put back 5 rows" in restored.err
    assert shop.rows("runs") == runs
    assert shop.rows("quotas") == quotas
    assert not (shop.root / "experiment.js").exists()
    shop.commit(MIDWEEK)
    assert "put back 0 rows" in shop.retro("verify", "--restore").err


def test_a_row_whose_loss_was_accepted_is_not_restored(shop):
    rewrite(shop, DAMAGE["removed"][0])
    accept_damage(shop.operator, verify(shop.workspace).damage, REASON)
    assert "put back 0 rows" in shop.retro("verify", "--restore").err


def test_the_operator_can_accept_damage_and_new_damage_still_shows(shop):
    rewrite(shop, DAMAGE["edited"][0])
    assert "edited by hand" in shop.retro("show", WEEKS[1]).out
    assert shop.retro("verify", "--accept", REASON).status == 1
    assert at_a_terminal(shop, "verify", "--accept", REASON)[0] == 0
    assert problems(shop) == []
    rewrite(shop, lambda lines: [line.replace(b"Trick", b"Magic") for line in lines])
    assert problems(shop) == [("edited", 2)]


def on_two_branches(shop, ours, theirs):
    shop.git("checkout", "-b", "side")
    theirs()
    shop.commit(MIDWEEK)
    shop.git("checkout", "main")
    ours()
    shop.commit(MIDWEEK)


@pytest.mark.parametrize(
    "join", [("merge", "side"), ("rebase", "side"), ("merge", "--squash", "side")], ids=" ".join
)
def test_two_branches_that_each_append_still_verify(shop, join):
    on_two_branches(
        shop, lambda: shop.record(a_week("2024-W30")), lambda: shop.record(a_week(WEEK))
    )
    shop.git(*join)
    shop.commit(MIDWEEK)
    assert (problems(shop), len(shop.retro("log", "--json").json)) == ([], 5)


def test_a_row_dropped_in_a_merge_is_found(shop):
    on_two_branches(
        shop, lambda: shop.record(a_week("2024-W30")), lambda: shop.record(a_week(WEEK))
    )
    shop.git("merge", "--strategy=ours", "side")
    assert problems(shop) == [("removed", 4)]


def test_a_fork_is_shown_wherever_the_week_is_read_until_one_supersede(shop):
    on_two_branches(
        shop,
        lambda: shop.record(a_week(WEEK, keep=["Ours"])),
        lambda: shop.record(a_week(WEEK, keep=["Theirs"])),
    )
    shop.git("merge", "side")
    for command in (
        ["show"],
        ["log"],
        ["diff", WEEK],
        ["report"],
        ["report", "--format", "html"],
        ["report", "--format", "md"],
    ):
        assert "forked" in shop.retro(*command).out
    for command in (
        ["show", "--json"],
        ["log", "--json"],
        ["stats"],
        ["draft", WEEK],
        ["check", WEEK],
    ):
        assert "forked" in shop.retro(*command).err
    assert problems(shop) == [("fork", 5)]
    assert shop.retro("record", WEEK, "--supersede", REASON).status == 0
    assert len(shop.rows()[-1]["supersedes"]) == len(shop.rows()[-1]["parents"]) == 2
    assert (problems(shop), "forked" in shop.retro("log").out) == ([], False)


def test_conflict_markers_lose_neither_side(shop):
    (shop.root / ".retro/.gitattributes").unlink()
    shop.commit(BEFORE)
    on_two_branches(
        shop, lambda: shop.record(a_week("2024-W30")), lambda: shop.record(a_week(WEEK))
    )
    with pytest.raises(subprocess.CalledProcessError):
        shop.git("merge", "side")
    log = shop.retro("log", "--json")
    assert (len(log.json), log.err.count("delete this line")) == (5, 3)
    assert [kind for kind, _ in problems(shop)] == ["torn"] * 3
    rewrite(shop, lambda lines: [line for line in lines if line.startswith(b"{")])
    assert problems(shop) == []


def test_a_merge_that_breaks_the_cap_is_reported(shop):
    def adopt(name):
        shop.retro("leverage", "add", name, "--minutes", "70")
        propose_adoption(shop.operator, name).carry_out("It saved an hour")

    on_two_branches(shop, lambda: adopt("ours"), lambda: adopt("theirs"))
    shop.git("merge", "side")
    assert problems(shop) == [("cap", 4)]
    shop.retro("leverage", "set", "ours", "retired")
    assert problems(shop) == []


@pytest.mark.parametrize("version", [6, "6", 1.5])
def test_a_row_from_a_newer_format_is_reported_and_not_read(shop, version):
    shop.append_line(shop.rows()[0] | {"v": version, "week": WEEK})
    assert (problems(shop), shop.retro("show", WEEK).status) == ([("newer", 4)], 2)


READERS = (
    ("log",),
    ("show",),
    ("stats",),
    ("audit",),
    ("report", "--format", "html"),
    ("report",),
    ("verify",),
    ("check",),
    ("draft",),
    ("runs",),
    ("protocol", "audit"),
    ("leverage", "list"),
    ("policy", "show"),
    ("quota", "list"),
    ("diff", "2024-W29"),
)
ODD_VALUES = (
    None,
    True,
    -1,
    1e308,
    10**30,
    "",
    "\ud800",
    "\x1b[2J",
    "0001-01-01T00:00:00+23:00",
    "9999-12-31T23:59:59-23:00",
    [],
    [[]],
    ["x"],
    {},
    {"x": []},
)


def mutated(value, chance):
    if not (isinstance(value, dict | list) and value) or chance.random() < 0.15:
        return copy.deepcopy(chance.choice(ODD_VALUES))
    step = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[step] = mutated(value[step], chance)
    return value


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ_ROUNDS", "12"))))
def test_no_ledger_makes_a_reader_fail(demo, seed):
    chance = random.Random(seed)
    for ledger in sorted(demo.workspace.ledgers.iterdir()):
        rows = demo.rows(ledger.stem)
        for _ in range(12):
            index = chance.randrange(len(rows))
            rows[index] = (
                mutated(rows[index], chance) if isinstance(rows[index], dict) else rows[index]
            )
        data = bytearray("".join(json.dumps(row) + "\n" for row in rows).encode())
        data[chance.randrange(len(data))] = chance.randrange(256)
        ledger.write_bytes(data)
    for command in READERS:
        result = demo.retro(*command)  # an exception would come through here
        assert (result.status in (0, 1, 2), "\x1b" in result.out + result.err) == (True, False)


def test_a_key_given_twice_is_named_though_the_id_fits(shop):
    hidden = b'{"media": "hidden words", '
    rewrite(shop, lambda lines: [*lines[:2], hidden + lines[2][1:]])
    assert problems(shop) == [("edited", 3)]
    assert '"media" is given twice' in shop.retro("verify").out


def test_a_shallow_clone_says_what_it_could_not_check(repo, tmp_path):
    repo.commit(MIDWEEK, {"test/a.test.js": "test('a', () => assert.ok(a()));\n"})
    assert repo.record(small_week(tryNext=[a_try(reference="test/a.test.js")])).status == 0
    repo.commit(IN_GRACE)
    assert repo.retro("verify", "--json").json["unchecked"] == []
    repo.git("clone", "--depth=1", repo.root.as_uri(), tmp_path / "shallow")
    result = Project(tmp_path / "shallow").retro("verify")
    assert (result.status, "2 checks could not be made" in result.out) == (0, True)
    assert "the clone is shallow" in result.err


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"week": "2024-W32"}, f"was counted in {WEEK}"),
        ({"week": "2024-W33", "countedStates": []}, "made before the week"),
        ({"week": "2024-W20", "countedStates": []}, "made after the week"),
    ],
)
def test_an_old_row_dated_anew_has_another_weeks_evidence(repo, changes, cause):
    repo.commit(MIDWEEK, {"test/a.test.js": "test('a', () => assert.ok(a()));\n"})
    assert repo.record(small_week(tryNext=[a_try(reference="test/a.test.js")])).status == 0
    (row,) = repo.rows()
    copy = row | changes | {"parents": [row["id"]]}
    repo.append_line(copy | {"id": row_id(copy)})
    assert (problems(repo), cause in repo.retro("verify").out) == ([("evidence", 2)], True)
