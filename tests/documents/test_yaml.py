import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retrogate.documents import yaml_reader
from retrogate.documents.tree import Node
from retrogate.documents.yaml_reader import parse_in_python, read_document
from retrogate.documents.yaml_writer import dump_json, dump_yaml

from support import as_yaml, small_week

COMMENTED = """\
# About the file
week: 2024-W31  # beside the week

keep:  # beside the list
  # above one
  - text: "one"  # beside one
  # above two
  - text: |  # beside two
      two
      # not a comment
  - "three"  # beside three
# At the end
"""


def read(text):
    return read_document("draft.yaml", text if isinstance(text, bytes) else text.encode())


@pytest.mark.parametrize(
    "typed",
    ["1.10", "no", "2026-07-28", "012", "2026-13-45", "C#", "a\tb", "a \u2028 b", "a\x85b", "Why?"],
)
def test_a_scalar_is_the_text_as_typed(typed):
    for text in (f"text: {typed}\n", f"{{text: {typed}}}", f"text: |-\n  {typed}\n"):
        source = read(text)
        assert (source.root.plain(), source.faults) == ({"text": typed}, ())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("text: Fixed bug #42 in the parser", "cuts the text"),
        ("text: Tag posts #buildinpublic", "cuts the text"),
        ("text: #buildinpublic works", "cuts the text"),
        ("text: &more replies", "anchor"),
        ("text: !important one", "tag"),
        ("text: *first", "alias"),
        ("text: **Bold** claims", "starts with a YAML sign"),
        ("text: [WIP] the launch", "starts with a YAML sign"),
        ("text: `npm test` is slow", "starts with a YAML sign"),
        ("text: Problem: the build broke", "holds a colon"),
        ('text: "Quoted" and then more', "follows the closing quote"),
        ('text: "C:\\posts"', "backslash"),
        ('text: "never closed', "quoted scalar"),
        ("first: again", "given twice; the first is on line 1"),
        ("\ttext: tabbed", "tab is used as indentation"),
        ("\u3000\u3000text: wide", "U+3000"),
        ("text:\u3000wide", "U+3000"),
        ("text：wide", "full-width"),
        ("text:tight", "no space follows"),
        ("text: red \x1b[31m", "U+001B"),
        ("<<<<<<< HEAD", "merge conflict"),
        ("```yaml", "Markdown code fence"),
        ("---", "second document"),
    ],
)
def test_what_would_lose_words_is_refused_with_line_and_cause(line, cause):
    (fault,) = read(f"first: 'one'\n{line}\nlast: one\n").faults
    assert (fault.rule, fault.line, fault.file) == ("draft.syntax", 2, "draft.yaml")
    assert cause in fault.message


def test_a_hash_after_a_choice_or_a_quote_is_a_comment():
    source = read("kind: cli # a comment\nb: 'quoted' #tight\nc: |\n  \u3000note: text\n")
    assert source.faults == ()
    assert source.root.plain() == {"kind": "cli", "b": "quoted", "c": "\u3000note: text\n"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends_read_as_the_clean_file(encoding, line_end):
    text = as_yaml(small_week()) + COMMENTED.replace("week", "basedOn")
    source = read(text.replace("\n", line_end).encode(encoding))
    assert (dump_yaml(source.root), source.faults) == (text, ())


def test_shift_jis_is_told_to_become_utf_8():
    (fault,) = read("week: 2024-W31\nsummaryJa: 今週は\n".encode("shift_jis")).faults
    assert (fault.line, fault.fix) == (2, "Save it as UTF-8.")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 100_000, "deeper than 20"),
        ("a: b\n" * 500_000, "larger than 2 MB"),
        ("- a\n" * 400_000, "30,000 keys"),
        ("a:\n" + "- b\n" * 1001, "1,000 entries"),
    ],
    ids=["deep", "large", "many", "long"],
)
def test_limits(text, cause):
    assert cause in read(text).faults[0].message


def test_a_file_in_the_writers_style_is_saved_unchanged():
    assert dump_yaml(read(COMMENTED).root) == COMMENTED


def test_comments_follow_their_items():
    root = read(COMMENTED).root
    first = root.get(("keep", 0))
    moved = root.remove(("keep", 0)).insert(("keep",), 2, first).set(("keep", 2, "text"), "uno")
    assert dump_yaml(moved.remove(("keep", 0))).endswith(
        "keep:  # beside the list\n"
        '  - "three"  # beside three\n'
        "  # above one\n"
        '  - text: "uno"  # beside one\n'
        "# At the end\n"
    )


def test_text_of_the_wrong_shape_survives_an_edit_as_a_comment():
    root = read("mechanization: a test, I think\n").root.set(("mechanization", "kind"), "cli")
    assert dump_yaml(root) == '# was: "a test, I think"\nmechanization:\n  kind: cli\n'


awkward = st.text(
    st.sampled_from("a 語\t\n\r:#-'\"\\|>[{,?&*!%~\x85\u2028\u3000\xa0\ufeff😀\x00\x1b1.")
)
texts = awkward | st.text()
trees = st.recursive(
    st.none() | texts,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(texts.filter(lambda key: len(key) < 30), inner, max_size=3)
    ),
    max_leaves=8,
)


@settings(max_examples=400)
@given(trees)
def test_whatever_is_saved_reads_back_the_same(tree):
    data = {"root": tree}
    for text in (dump_yaml(Node.of(data)), dump_json(Node.of(data)), json.dumps(data, indent="\t")):
        source = read(text)
        assert (source.root.plain(), source.faults) == (data, ())


@pytest.mark.parametrize("seed", range(40))
def test_damaged_files_never_raise_and_both_parsers_agree(seed, monkeypatch):
    chance = random.Random(seed)
    for _ in range(15):
        text = list(COMMENTED + as_yaml(small_week())[15:400])
        for _ in range(chance.randint(1, 3)):
            position = chance.randrange(len(text))
            text[position : position + chance.randint(0, 3)] = chance.choice(
                [*"\n\t :#-'\"[]{}&*!|>?,%", "", "\n- ", " # c\n"]
            )
        fast = read("".join(text))
        with monkeypatch.context() as patch:
            patch.setattr(yaml_reader, "parse_events", parse_in_python)
            slow = read("".join(text))
        assert fast.root or fast.faults
        if not fast.faults and not slow.faults:
            assert dump_yaml(fast.root) == dump_yaml(slow.root)
            assert read(dump_yaml(fast.root)).root.plain() == fast.root.plain()
