from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from retrogate.models.text import is_placeholder, length, printable
from retrogate.models.week import Week


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  two   words\n", 9),
        ("今週は　好調", 6),
        ("か\u3099き", 2),
        ("👨‍👩‍👧‍👦", 1),
        ("🇯🇵❤️", 2),
        ("\u200b" * 40, 0),
        ("a\u200b \u200d \ufeffb", 3),
        ("\u3164\u2800\u00ad", 0),
    ],
)
def test_length_is_what_a_reader_sees(text, expected):
    assert length(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "TODO",
        "tbd.",
        "[TODO]",
        "ＴＯＤＯ",
        "TODO TODO TODO",
        "xxx",
        "x x x",
        "あ" * 60,
        "...",
        "-",
        "未定",
    ],
)
def test_placeholders(text):
    assert is_placeholder(text)


@pytest.mark.parametrize("text", ["TODO lists helped", "no", "1.10", "済", ""])
def test_short_texts_are_not_placeholders(text):
    assert not is_placeholder(text)


@given(st.text())
def test_printable_text_holds_no_control_character(text):
    assert all(character == "\n" or ord(character) >= 0x20 for character in printable(text))
    assert not any(0x7F <= ord(character) < 0xA0 for character in printable(text))


@pytest.mark.parametrize(
    "typed", ["2026-W31", "2026-w31", "2026W31", " 2026 W31 ", "２０２６－Ｗ３１"]
)
def test_a_week_is_read_as_people_type_it(typed):
    assert str(Week.parse(typed)) == "2026-W31"


def test_only_some_years_have_a_week_53():
    assert str(Week.parse("2026-W53") + 1) == "2027-W01"
    with pytest.raises(ValueError, match="2025 has no week 53"):
        Week.parse("2025-W53")


def test_a_week_belongs_to_its_iso_year():
    assert str(Week.containing(date(2024, 12, 30))) == "2025-W01"
    with pytest.raises(ValueError, match="falls in 2025-W01"):
        Week.parse("2024-12-30")


@given(st.dates(date(1971, 1, 1), date(8000, 1, 1)))
def test_a_week_reads_back_and_holds_its_days(day):
    week = Week.containing(day)
    assert Week.parse(str(week)) == week
    assert 0 <= (day - week.monday).days < 7
