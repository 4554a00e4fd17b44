"""The engine's exact sums and comparisons, against Python's fractions."""

import random
from fractions import Fraction

import pytest
from harness import RULES, Harness, exercise, random_events
from hypothesis import given
from hypothesis import strategies as st

from streameval.engine.containers.sums import ExactSums
from streameval.engine.density import nearest

pytestmark = pytest.mark.engine


@given(st.lists(st.floats(-1e300, 1e300) | st.sampled_from([0.1, 0.2, 1e16, -1e16]), max_size=30))
def test_a_sum_is_exact_and_reads_as_the_nearest_float(amounts):
    sums = ExactSums(1)
    for amount in amounts:
        sums.add(0, amount)
    total = sum(map(Fraction, amounts))
    assert sum(map(Fraction, sums.parts(0))) == total
    assert sums.parts(0)[0] == float(total)


@pytest.mark.filterwarnings("ignore:the truth matches no vertex")
def test_ranks_stay_exact_where_floats_are_not_trusted(monkeypatch):
    monkeypatch.setattr(nearest, "EXACT_PRODUCTS", 500.0)
    rng = random.Random(0)
    exercise(Harness(RULES["nearest-small"], {}), rng, random_events(rng, vertices=18), steps=300)
