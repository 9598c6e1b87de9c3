"""Result files in YAML are read as JSON's values."""

import pytest

from retrogate.documents.records import Unreadable, records_in, yaml_documents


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
def test_the_meanings_of_yaml_1_2(text, value):
    assert yaml_documents(text) == [value]


@pytest.mark.parametrize(
    "text", ["a: 1\na: 2", "-.inf", "1e999", "&a [*a]", "!x y", "[" * 200 + "]" * 200]
)
def test_what_cannot_be_checked_is_refused(tmp_path, text):
    (tmp_path / "a.yaml").write_text(text)
    ((_, record),) = records_in(tmp_path / "a.yaml")
    assert isinstance(record, Unreadable)
