"""Result files in YAML mean the same with the C parser, without it, and to ruamel's own loader."""

import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from retrogate.documents import yaml_values
from retrogate.documents.yaml_values import yaml_documents


@pytest.fixture(params=["C", "Python"])
def parser(request, monkeypatch):
    if request.param == "Python":
        monkeypatch.setattr(yaml_values, "CParser", None)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (
            "[no, on, yes, 1:30, 010, 0o10, 0x1F, 1e3, .5]",
            ["no", "on", "yes", "1:30", 10, 8, 31, 1e3, 0.5],
        ),
        (
            "[true, 'true', ~, !!str 1, !!float 1, 1_000, 1.2.3]",
            [True, "true", None, "1", 1, 1000, "1.2.3"],
        ),
        ("[2024-08-05, 2024-08-05 10:00:00 +09:00]", ["2024-08-05", "2024-08-05T10:00:00+09:00"]),
        ("{a: Why?, 1: x}", {"a": "Why?", "1": "x"}),
        ("- &a {x: 1, y: 2}\n- {y: 3, <<: *a}", [{"x": 1, "y": 2}, {"x": 1, "y": 3}]),
    ],
)
def test_the_meanings_of_yaml_1_2(parser, text, value):
    assert yaml_documents(text) == [value]


@pytest.mark.parametrize(
    "text", ["a: 1\na: 2", "-.inf", "1e999", "&a [*a]", "!x y", "[" * 200 + "]" * 200]
)
def test_what_cannot_be_checked_is_refused(parser, text):
    with pytest.raises(ValueError, match=r"twice|number|no value|cannot be read|deeper"):
        yaml_documents(text)


WORDS = st.text("01a.-+ex_: \n'#語", max_size=5) | st.sampled_from(["true", "null", "no", "<<"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(-1e30, 1e30) | WORDS
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(WORDS, inner), max_leaves=8
)


@settings(max_examples=100)
@given(VALUES)
def test_what_ruamel_writes_is_read_back(value):
    text = io.StringIO()
    writer = YAML(typ="safe", pure=True)
    writer.default_flow_style = False
    writer.dump([value], text)
    assert yaml_documents(text.getvalue()) == [[value]]
