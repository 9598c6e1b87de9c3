import os

import pytest

from support import a_try, small_week


def cite(project, kind, reference):
    return project.check(small_week(tryNext=[a_try(kind=kind, reference=reference)]))


@pytest.mark.parametrize(
    ("kind", "reference", "stored"),
    [
        ("commit-gate", "./test/links.test.js", ("commit-gate", "test/links.test.js")),
        ("Commit_Gate", "test\\links.test.js", ("commit-gate", "test/links.test.js")),
        ("CLI", "npm run lint", ("cli", "lint")),
        ("quota", "2024w32", ("quota", "2024-W32")),
        ("owner-decision", None, ("owner-decision", None)),
        ("one-off", "", ("one-off", None)),
    ],
)
def test_what_exists_is_recorded_in_canonical_spelling(small, kind, reference, stored):
    small.retro("quota", "declare", "2024-W32", "--name", "queued posts", "--target", "5")
    week = small_week(tryNext=[a_try(kind=kind, reference=reference, status="New")])
    week |= {"week": "2024w31", "media": {"Bluesky": week["media"]["bluesky"]}}
    assert small.retro("record", small.draft(week, "2024-W31"), "--json").rules == []
    (row,) = small.rows()
    (item,) = row["media"]["bluesky"]["tryNext"]
    assert (item["mechanization"]["kind"], item["mechanization"].get("reference")) == stored
    assert (row["week"], item["mechanized"]["status"]) == ("2024-W31", "new")
    assert item["evidence"]["state"] == ("found" if stored[1] else "none")


@pytest.mark.parametrize(
    ("kind", "reference", "rule", "hint"),
    [
        ("commit-gate", None, "reference.required", "retro refs"),
        ("cli", " ", "reference.required", "retro refs"),
        ("quota", None, "reference.required", "retro refs"),
        ("owner-decision", "lint", "reference.forbidden", "Remove"),
        ("one-off", "lint", "reference.forbidden", "Remove"),
        (
            "commit-gate",
            "test/prices.test.js",
            "reference.missing",
            "Write the test before citing it",
        ),
        (
            "commit-gate",
            "test/link.test.js",
            "reference.missing",
            "Did you mean test/links.test.js?",
        ),
        (
            "commit-gate",
            "test/Links.test.js",
            "reference.missing",
            "Did you mean test/links.test.js?",
        ),
        ("commit-gate", "links.test.js", "reference.invalid", "Did you mean test/links.test.js?"),
        ("commit-gate", "test/../package.json", "reference.invalid", "testRoots"),
        ("commit-gate", "../shop/test/links.test.js", "reference.invalid", "testRoots"),
        ("commit-gate", "testing/links.test.js", "reference.invalid", "testRoots"),
        ("commit-gate", "test/links.test.js::one", "reference.missing", "alone"),
        ("commit-gate", "test/", "reference.invalid", "regular file"),
        ("cli", "lnit", "reference.missing", "Did you mean lint?"),
        ("cli", "constructor", "reference.missing", "package.json"),
        ("quota", "2024-W33", "reference.missing", "retro quota declare 2024-W33"),
        ("quota", "next week", "reference.invalid", "Cite the week"),
        ("comit-gate", "test/links.test.js", "draft.shape", "Did you mean commit-gate?"),
        (None, None, "draft.shape", "quota, commit-gate, cli, owner-decision, one-off"),
    ],
)
def test_what_does_not_exist_is_refused_with_a_way_out(small, kind, reference, rule, hint):
    assert hint in cite(small, kind, reference).only(rule)["fix"]


def test_an_unrelated_test_is_not_suggested(small):
    assert "Did you mean" not in cite(small, "commit-gate", "test/tax.test.js").findings[0]["fix"]


def test_a_test_must_really_lie_under_a_test_root(small, tmp_path):
    tests = small.root / "test"
    (tmp_path / "outside.js").write_text("test()")
    (tests / "out.js").symlink_to(tmp_path / "outside.js")
    (tests / "up").symlink_to(small.root)
    (tests / "loop.js").symlink_to("loop.js")
    (tests / "alias.js").symlink_to("links.test.js")
    os.mkfifo(tests / "pipe.js")
    for path in (
        "test/out.js",
        "test/up/package.json",
        "test/loop.js",
        "test/pipe.js",
        str(tests / "links.test.js"),
    ):
        assert cite(small, "commit-gate", path).rules == ["reference.invalid"], path
    assert cite(small, "commit-gate", "test/alias.js").rules == []


def test_a_japanese_file_name_matches_in_either_normal_form(small):
    small.write("test/か\u3099いど.test.js", "test('guide', check)")
    assert cite(small, "commit-gate", "test/がいと\u3099.test.js").rules == []


@pytest.mark.parametrize(
    ("file", "text", "reference"),
    [
        ("Makefile", "publish:\n\t./publish.sh\n", "make publish"),
        ("justfile", "publish:\n  ./publish.sh\n", "just publish"),
        ("pyproject.toml", '[project.scripts]\npublish = "shop:main"\n', "publish"),
    ],
)
def test_another_source_answers_even_when_package_json_is_broken(small, file, text, reference):
    small.write(file, text)
    small.write("publish.sh", "rsync -a site/ out/\n")
    small.write("package.json", "{broken")
    assert cite(small, "cli", reference).rules == []


def test_a_broken_package_json_is_unknown_and_the_row_says_so(small):
    small.write("package.json", '{"scripts": {"lint": "x",}}')
    result = small.record(small_week(tryNext=[a_try(kind="cli", reference="anything")]))
    assert (result.status, result.only("reference.unknown")["severity"]) == (0, "warning")
    assert result.json["unverified"] == small.rows()[0]["unverified"] == 1
    assert "1 reference not verified" in small.retro("show").out


@pytest.mark.parametrize(
    "content",
    ['{"name": "shop"}', '{"scripts": null}', "[]", '\ufeff{"scripts": {"lint": "x"}}', None],
)
def test_a_readable_or_absent_package_json_means_absent(small, content):
    (small.root / "package.json").unlink()
    if content:
        small.write("package.json", content)
    assert cite(small, "cli", "publish").rules == ["reference.missing"]


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("pyproject.toml", '[project.scripts\npublish-all = "shop:main"\n'),
        ("Makefile", "publish-all:\n    ./indented-with-spaces\n"),
        ("justfile", 'name := "open\npublish-all:\n  true\n'),
    ],
)
def test_another_broken_source_is_unknown_only_for_names_in_its_text(small, file, text):
    small.write(file, text)
    assert cite(small, "cli", "publish-all").rules == ["reference.unknown"]
    assert cite(small, "cli", "publish").rules == ["reference.missing"]
