"""Which moves of a measure are sharp, and which are its ordinary noise."""

import random

import pytest

from retrogate.measures.sharp_moves import sharp_move
from retrogate.models.measures import Figure, Measure

SUM, COUNT, SHARE = "sum(usd)", "count(*)", "avg(bought)"


def is_sharp(history, aggregate=SUM, **span):
    definition = Measure(time="day", value=aggregate)
    figure = Figure(value=history[-1], history=history, definition=definition, **span)
    return sharp_move(figure) is not None


@pytest.mark.parametrize(
    ("history", "aggregate"),
    [
        pytest.param([160, 180, 170, 165, 185, 170, 175, 96], SUM, id="a fall"),
        pytest.param([160, 180, 170, 165, 185, 170, 175, 300], SUM, id="a rise"),
        pytest.param([0, 12, 24, 60, 116, 155, 175, 96], SUM, id="the end of growth"),
        pytest.param([100, 105, 400, 95, 100, 110, 100, 0], SUM, id="after one odd week"),
        pytest.param([0, 0, 0, 0, 0, 0, 0, 14], COUNT, id="refunds out of nothing"),
        pytest.param([7, 7, 7, 7, 7, 7, 7, 0], COUNT, id="the posts stopped"),
        pytest.param([0.04, 0.041, 0.039, None, 0.01], SHARE, id="a share, after a gap"),
        pytest.param([50, 55, 48, 52, -30], SUM, id="a loss"),
    ],
)
def test_these_are_sharp(history, aggregate):
    assert is_sharp(history, aggregate)


@pytest.mark.parametrize(
    ("history", "aggregate"),
    [
        pytest.param([100, 100, 100, 100, 85], SUM, id="a small change"),
        pytest.param([40, 180, 90, 220, 60, 150, 190, 70], SUM, id="it always swings"),
        pytest.param([10, 40, 70, 100, 145], SUM, id="steady growth"),
        pytest.param([100, 100, 100, 100, 300, 100], SUM, id="back to normal"),
        pytest.param([100, 100, 100, 100, 50, 50], SUM, id="told last week"),
        pytest.param([3, 3, 3, 3, 3, 3, 3, 0], COUNT, id="a small count"),
        pytest.param([0, 0, 12, 0, 0, 0, 0, 24], SUM, id="rare sales"),
        pytest.param([None, 100, 100, 10], SUM, id="too few weeks"),
        pytest.param([100, 100, 100, None], SUM, id="unknown"),
    ],
)
def test_these_are_not(history, aggregate):
    assert not is_sharp(history, aggregate)


def test_an_export_that_ends_inside_the_week_is_judged_at_the_rate_of_its_days():
    assert not is_sharp([175, 175, 175, 75], data_ends="2024-07-31")
    assert is_sharp([175, 175, 175, 96], data_ends="2024-08-03")


def test_noise_seldom_alarms():
    chance = random.Random(1)
    histories = ([chance.gauss(175, 35) for _ in range(8)] for _ in range(1000))
    assert sum(map(is_sharp, histories)) <= 30
