import numpy as np
import pytest

from landslip.io.fillers import Fillers, find_fillers

GAUGES = [1200, 1300, 1250, 1400, 1350, 1280, 1500]
DRAWS = {
    "annual rain": lambda random, size: random.normal(1400, 300, size).round(),
    "daily rain": lambda random, size: (random.gamma(0.5, 30, size) - 5).clip(0).round(1),
    "lognormal": lambda random, size: random.lognormal(3, 2, size),
    "pareto": lambda random, size: random.pareto(1, size),
    "curvature": lambda random, size: random.standard_t(2, size),
    "coast": lambda random, size: random.normal(50, 200, size).clip(0).round(),
    "temperature": lambda random, size: random.normal(5, 6, size).round(1),
}


@pytest.mark.parametrize("filler", [-9999.9, -999, -999.99, 9999, 32766, 999999, 8888, 1e20])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("count", [3, 7])
def test_a_far_number_that_is_written_like_a_filler_is_certain(filler, dtype, count):
    values = np.array([*GAUGES[:count], np.nan, filler], dtype)
    assert find_fillers(values) == Fillers(certain=(values[-1],))


@pytest.mark.parametrize("filler", [32700, 50000, -1, -500, -99])
def test_any_other_number_that_stands_apart_is_doubted(filler):
    gauges = np.random.default_rng(0).uniform(1200, 1500, 30).round()
    assert find_fillers([*gauges, filler]) == Fillers(doubtful=(filler,))


def test_fillers_do_not_hide_one_another():
    assert find_fillers([*GAUGES, -9999, 9998, 9999, 32766]).certain == (-9999, 9998, 9999, 32766)


def test_nines_just_beyond_wide_data_are_doubted():
    assert find_fillers([*np.linspace(800, 3500, 24), 9999]) == Fillers(doubtful=(9999,))


@pytest.mark.parametrize(
    "values",
    [
        [],
        [5, 5, 5],
        [*GAUGES, 0],
        [*GAUGES, 4100],
        [0] * 30 + [0.2, 0.4, 3, 85],
        np.arange(10_000),
        np.repeat([1, 2, 3, 4, 99], 50),
        np.repeat([1, 2, 3, 4, 5, 6, 7, 8, 9, 5000], 50),
        np.repeat([1, 2, 4, 8, 16, 32, 64, 128], 50),
        np.repeat([-1, 0, 1], 50),
        np.repeat([11, 12, 21, 23110100, 23110101], 50),
    ],
)
def test_real_values_are_no_fillers(values):
    assert find_fillers(values) == Fillers()


def test_nines_among_codes_may_be_a_class():
    assert find_fillers(np.repeat([1, 2, 3, 9999], 50)) == Fillers(doubtful=(9999,))


@pytest.mark.parametrize("draw", DRAWS.values(), ids=DRAWS)
@pytest.mark.parametrize("size", [8, 40, 5000])
def test_clean_samples_of_any_shape_draw_hardly_a_question(draw, size):
    random = np.random.default_rng(size)
    found = [find_fillers(draw(random, size)) for _ in range(100)]
    assert not any(each.certain for each in found)
    assert sum(bool(each.doubtful) for each in found) <= 1


def test_a_code_of_like_digits_is_a_class():
    assert find_fillers(np.repeat([1100, 1200, 2100, 3100, 4444], 50)) == Fillers()
