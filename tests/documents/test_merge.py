import random

import pytest

from retrogate.documents.merge import merge, with_known_uids
from retrogate.documents.tree import Node
from retrogate.documents.yaml_reader import read_document
from retrogate.documents.yaml_writer import dump_yaml

from support import a_week

KEEP = ("keep",)


def as_read(node):
    """As another writer's file arrives: the same content, none of the uids."""
    return read_document("", dump_yaml(node).encode()).root


def keeps(*texts):
    return Node.of({"keep": [{"text": text} for text in texts]})


def texts(node):
    return [item.text_at(("text",)) for item in node.items_at(KEEP)]


def merged(base, ours, theirs, echoes=(), **options):
    return merge(
        base, ours, with_known_uids(as_read(theirs), base, [ours, *echoes]), echoes, **options
    )


def test_an_edit_follows_an_item_that_the_other_side_moved():
    base = keeps("alpha", "beta", "gamma")
    ours = base.set((*KEEP, 0, "text"), "alpha, edited")
    result = merged(base, ours, keeps("new", "gamma", "beta", "alpha"))
    assert texts(result.document) == ["new", "gamma", "beta", "alpha, edited"]


def test_both_sides_may_append():
    base = keeps("alpha")
    ours = base.insert(KEEP, 1, Node.of({"text": "ours"}))
    result = merged(base, ours, keeps("alpha", "completely different"), [ours])
    assert sorted(texts(result.document)) == ["alpha", "completely different", "ours"]
    assert not result.conflicts


@pytest.mark.parametrize(
    ("choice", "text"),
    [("ours", "mine"), ("theirs", "wholly other"), ("both", "mine\nwholly other")],
)
def test_one_field_changed_by_both_is_a_conflict(choice, text):
    base = keeps("alpha", "beta")
    ours, theirs = base.set((*KEEP, 1, "text"), "mine"), keeps("alpha", "wholly other")
    (conflict,) = merged(base, ours, theirs).conflicts
    assert (conflict.ours, conflict.theirs) == ("mine", "wholly other")
    assert texts(merged(base, ours, theirs, choices={conflict.key: choice}).document) == [
        "alpha",
        text,
    ]


def test_an_edit_outlives_the_other_sides_deletion():
    base = keeps("alpha", "beta")
    edited = base.set((*KEEP, 1, "text"), "beta, edited")
    for ours, theirs in [(edited, keeps("alpha")), (base.remove((*KEEP, 1)), edited)]:
        result = merged(base, ours, theirs)
        assert (texts(result.document), result.rescued) == (["alpha", "beta, edited"], 1)


def test_our_own_earlier_words_coming_back_are_no_edit():
    base = keeps("alpha")
    earlier = base.set((*KEEP, 0, "text"), "alpha and")
    ours = earlier.set((*KEEP, 0, "text"), "alpha and omega")
    result = merged(base, ours, keeps("alpha and", "theirs"), [earlier])
    assert (texts(result.document), result.conflicts) == (["alpha and omega", "theirs"], [])


def test_their_comments_come_in():
    base = keeps("alpha", "beta")
    theirs = read_document("", b"keep:\n- text: alpha\n# why beta\n- text: beta\n").root
    result = merged(base, base.set((*KEEP, 0, "text"), "edited"), theirs)
    assert dump_yaml(result.document) == "keep:\n  - text: edited\n  # why beta\n  - text: beta\n"


def edit_at_random(document, chance, side):
    """Return the edited document and the texts that this side wrote and still has."""
    for step in range(chance.randint(1, 6)):
        medium = chance.choice(list(document.fields["media"].fields))
        section = ("media", medium, chance.choice(["keep", "problem", "tryNext"]))
        items, words = document.items_at(section), f"<{side}{step}>"
        index = chance.randrange(len(items)) if items else 0
        action = chance.choice(["add", "append", "rewrite", "delete", "move"]) if items else "add"
        if action == "add":
            document = document.insert(section, index, Node.of({"text": words * 3}))
        elif action == "delete":
            document = document.remove((*section, index))
        elif action == "move":
            document = document.remove((*section, index)).insert(section, 0, items[index])
        else:
            path = (*section, index, *chance.choice(list(items[index].content())))
            document = document.set(path, document.text_at(path) * (action == "append") + words)
    return document, {text for text in document.content().values() if f"<{side}" in text}


@pytest.mark.parametrize("seed", range(150))
def test_no_text_of_either_side_is_dropped(seed):
    chance = random.Random(seed)
    base = as_read(Node.of(a_week(media=["bluesky", "devto"], keep=3, problem=2, tries=3)))
    saved, _ = edit_at_random(base, chance, "early")
    ours, _ = edit_at_random(saved, chance, "ours")
    # The other writer read the file either before or after our save.
    theirs, their_texts = edit_at_random(chance.choice([base, saved]), chance, "theirs")
    our_texts = set(ours.content().values()) - set(base.content().values())

    result = merged(base, ours, theirs, [saved], default="both")

    everything = "\n".join(result.document.content().values())
    assert [text for text in our_texts | their_texts if text not in everything] == []
    uids = [node.uid for _, node in result.document.walk()]
    assert len(uids) == len(set(uids))


@pytest.mark.parametrize("seed", range(50))
def test_a_change_by_one_side_alone_is_taken_as_it_is(seed):
    base = as_read(Node.of(a_week(media=["bluesky"], keep=3, problem=2, tries=3)))
    changed, _ = edit_at_random(base, random.Random(seed), "one")
    for ours, theirs in [(base, changed), (changed, base)]:
        result = merged(base, ours, theirs)
        assert (result.document.content(), result.conflicts) == (changed.content(), [])
