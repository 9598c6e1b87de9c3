"""Numbers that are read from a file are the numbers that were written, or an error."""

import pytest

from retrogate.documents.typed_reader import read_leniently, read_stored
from retrogate.models.base import Model


class Limits(Model):
    count: int = 7
    share: float = 0.5


@pytest.mark.parametrize(
    ("field", "written"),
    [("count", "2.5"), ("count", 2.5), ("count", "inf"), ("share", "nan"), ("share", "1e999")],
)
def test_a_number_that_does_not_fit_is_an_error_and_is_not_rounded(field, written):
    limits, (error,) = read_leniently(Limits, {field: written})
    assert (limits, error.path) == (Limits(), (field,))
    assert read_stored(Limits, {field: written}) == Limits()


def test_a_whole_number_may_be_written_with_a_point():
    assert read_leniently(Limits, {"count": "3.0", "share": "2"}) == (
        Limits(count=3, share=2.0),
        [],
    )
