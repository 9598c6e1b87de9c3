"""References and work that only just fail to count."""

from support import BEFORE, MIDWEEK, cites, judge

PRICES = "test('prices are set', () => assert.ok(prices().length));\n"
TITLES = "test('titles are set', () => assert.ok(titles().length));\n"


def test_deleting_copies_is_no_consolidation_if_the_cited_test_did_not_change(repo):
    files = {"test/all.js": PRICES + TITLES, "test/prices.js": PRICES, "test/titles.js": TITLES}
    repo.commit(BEFORE, files)
    repo.git("rm", "test/prices.js", "test/titles.js")
    repo.commit(MIDWEEK)
    item = cites("test/all.js", replaces=["test/prices.js", "test/titles.js"])
    assert judge(repo, item) == ["novelty.unchanged"]


def test_a_link_into_a_folder_whose_name_starts_with_the_projects_leaves_the_project(small):
    outside = small.root.with_name(f"{small.root.name}-test") / "links.test.js"
    outside.parent.mkdir(parents=True)
    outside.write_text(PRICES)
    (small.root / "test/linked.test.js").symlink_to(outside)
    assert judge(small, cites("test/linked.test.js")) == ["reference.invalid"]
