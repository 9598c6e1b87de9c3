import pytest

from support import BEFORE, MIDWEEK, PREVIOUS_WEEK, a_try, cites, small_week

NAMES = ("alive", "changed", "moved", "reworked", "merged", "gone", "emptied")
LAST_WEEK = "2024-07-24T09:00:00Z"


def body(name, count=8):
    return "".join(f"assert.ok({name}('{name} {number}', {name}s));\n" for number in range(count))


def states(project):
    return {entry["reference"]: entry["state"] for entry in project.retro("audit", "--json").json}


@pytest.fixture
def shop(repo):
    repo.scripts(lint="node scripts/lint.js", tally="node tally.js", old="wc -l posts")
    repo.commit(BEFORE, {"tally.js": "tally(posts);\n"})
    repo.commit(LAST_WEEK, {f"test/{name}.js": body(name) for name in NAMES})
    tries = [a_try(name, reference=f"test/{name}.js") for name in NAMES]
    tries += [a_try(name, "cli", name, "existing") for name in ("lint", "tally", "old")]
    tries += [a_try("decision", "owner-decision", None, "existing")]
    assert repo.record(small_week(PREVIOUS_WEEK, tryNext=tries)).status == 0
    return repo


def test_every_state(shop):
    assert (shop.retro("audit").status, set(states(shop).values())) == (0, {"alive", "prose"})
    for name in ("moved", "reworked", "merged", "gone"):
        (shop.root / f"test/{name}.js").unlink()
    shop.scripts(lint="node scripts/lint.js", count="node tally.js")
    shop.commit(
        MIDWEEK,
        {
            "test/alive.js": "// A comment changes nothing\n" + body("alive"),
            "test/changed.js": body("changed", 9),
            "test/reworked-2.js": body("reworked", 9),
            "test/emptied.js": "",
            "scripts/lint.js": "checkLinks(posts);\n",
        },
    )
    shop.write("test/elsewhere/moved.js", body("moved"))
    absorbing = a_try("absorbing", reference="test/changed.js")
    absorbing["mechanized"]["replaces"] = ["test/merged.js"]
    assert shop.record(small_week(tryNext=[absorbing])).status == 0

    entries = shop.retro("audit", "--json").json
    assert [entry["state"] for entry in entries] == [
        *("alive", "changed", "moved", "moved", "merged", "gone", "gone"),
        *("changed", "moved", "gone", "prose", "alive"),
    ]
    result = shop.retro("audit")
    assert result.status == 1
    assert "commit-gate     0 of 2 survive  (not counted: 6 not run)" in result.out
    assert "under 4 weeks   2 of 5 survive  (not counted: 6 not run)" in result.out


def test_what_cannot_be_read_is_unknown_and_not_gone(shop):
    shop.write("package.json", "{")
    assert (shop.retro("audit").status, states(shop)["lint"]) == (0, "unknown")


@pytest.mark.parametrize(
    ("grade", "status"),
    [
        ({"verdict": "partly", "note": "It held until Wednesday"}, 1),
        ({"verdict": "dropped"}, 1),
        ({"verdict": "dropped", "note": "The shop no longer sells these"}, 0),
    ],
)
def test_only_dropping_it_with_a_note_retires_a_loss(shop, grade, status):
    (shop.root / "test/gone.js").unlink()
    shop.commit(MIDWEEK, {"test/new.js": body("new")})
    grades = [{"try": a_try("gone")["text"], **grade}]
    week = small_week(tryNext=[a_try(reference="test/new.js")], priorTryReview=grades)
    assert ("prior.broken" in shop.record(week).rules) == ("note" not in grade)
    assert states(shop)["test/gone.js"] == "gone"
    assert shop.retro("audit").status == status


def test_no_survival_is_claimed_for_what_has_no_mechanism(repo):
    repo.commit(MIDWEEK, {"scripts/once.js": "relist(products);\n", "scripts/vote.js": "ask(1);\n"})
    tries = [
        cites(None, "one-off", "a", paths=["scripts/once.js"]),
        cites(None, "owner-decision", "b", paths=["scripts/vote.js"]),
    ]
    assert repo.record(small_week(tryNext=tries)).status == 0
    assert set(states(repo).values()) == {"prose"}
    assert "Survival by" not in repo.retro("report").out


def test_old_rows_without_evidence_are_audited_too(small):
    small.append_line(small_week(tryNext=[a_try(), "Only an intention", a_try(reference="../x")]))
    assert list(states(small).values()) == ["alive", "prose", "gone"]


CASE = "test('a dead link is refused', () => {\n  assert.equal(refuse('dead'), true);\n});\n"
OTHER = "test('a price is positive', () => assert.ok(price('guide') > 0));\n"


@pytest.mark.parametrize(
    ("files", "state"),
    [
        ({"test/a.test.js": f"{OTHER}// Moved down\n{CASE}".replace("'", '"')}, "alive"),
        ({"test/a.test.js": CASE + OTHER.replace("0", "1")}, "alive"),
        ({"test/a.test.js": CASE.replace("'dead'", "'lost'") + OTHER}, "changed"),
        ({"test/a.test.js": CASE.replace("is refused", "fails") + OTHER}, "moved"),
        (
            {
                "test/a.test.js": CASE.replace("is refused", "fails").replace(
                    "});", "assert.ok(more());});"
                )
            },
            "moved",
        ),
        ({"test/a.test.js": OTHER, "test/b.test.js": CASE}, "moved"),
        ({"test/a.test.js": OTHER}, "gone"),
        ({"test/a.test.js": CASE.replace("test(", "test.skip(") + OTHER}, "gone"),
        ({"test/a.test.js": CASE.replace("  assert", "  // assert") + OTHER}, "gone"),
    ],
)
def test_the_audit_follows_the_case_though_its_file_remains(repo, files, state):
    repo.commit(MIDWEEK, {"test/a.test.js": OTHER + CASE})
    assert (
        repo.record(small_week(tryNext=[a_try("dead link", reference="test/a.test.js")])).status
        == 0
    )
    repo.commit(MIDWEEK, files)
    (entry,) = repo.retro("audit", "--json").json
    assert (entry["mechanism"], entry["state"]) == ("test/a.test.js::a dead link is refused", state)
